#include "learner/ppo/ppo.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>
#include <utility>

#include "common/base/random.h"
#include "learner/ppo/advantages.h"
#include "learner/ppo/loss.h"
#include "learner/ppo/model.h"

namespace landfall::ppo {
namespace {

// Work is cut into chunks whose number depends on the batch alone. Each is computed by one thread
// and they are summed in order, so the number of threads cannot change a bit of the result.
constexpr int64_t kChunkRows = 768;
// Bounds the memory of the chunks' gradients.
constexpr int64_t kMostChunks = 64;

// LibTorch's own threads would split sums in another way on each machine, and spin while idle.
void UseOneThread() {
  static std::once_flag once;
  std::call_once(once, [] { at::set_num_threads(1); });
  at::internal::lazy_init_num_threads();
}

// Each gradient step frees and allocates the same tensors. By default the allocator hands their
// pages back to the kernel in between.
void KeepFreedMemory() {
  static std::once_flag once;
  std::call_once(once, [] {
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
  });
}

bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void Standardise(std::span<const int64_t> samples, std::vector<float>& values) {
  const auto count = static_cast<double>(samples.size());
  double mean = 0;
  for (const int64_t sample : samples) mean += values[sample] / count;
  double variance = 0;
  for (const int64_t sample : samples) variance += std::pow(values[sample] - mean, 2) / count;
  const double scale = 1 / (std::sqrt(variance) + 1e-8);
  for (float& value : values) value = static_cast<float>((value - mean) * scale);
}

class Updater {
 public:
  Updater(const Shapes& shapes, const Options& options, const Executor& executor,
          const State& state)
      : options_(options),
        executor_(executor),
        device_(executor.cuda ? at::kCUDA : at::kCPU),
        model_(shapes, options, state, device_) {}

  // Fixes the targets from the model as it is before any step.
  void Prepare(const Batch& batch, std::span<const int64_t> samples) {
    observations_ = model_.Normalize(batch.observations);
    targets_.proximal = Evaluate(observations_);
    const std::vector<float> values = ToVector(targets_.proximal.value);
    const std::vector<float> last =
        ToVector(Evaluate(model_.Normalize(batch.last_observations)).value);
    const std::vector<float> final =
        ToVector(Evaluate(model_.Normalize(batch.final_observations)).value);
    std::vector<float> advantages =
        EstimateAdvantages(batch, {values, last, final}, options_.gamma, options_.lambda);
    targets_.value_target = targets_.proximal.value + ToTensor(advantages, device_);
    Standardise(samples, advantages);

    targets_.actions = ToTensor(batch.actions, device_).view_as(targets_.proximal.mean);
    targets_.proximal_log_probability =
        LogProbability(targets_.proximal.mean, targets_.proximal.log_std, targets_.actions);
    targets_.weighted_advantage =
        ToTensor(advantages, device_) * ImportanceWeight(targets_.proximal_log_probability,
                                                         ToTensor(batch.log_probabilities, device_),
                                                         options_.importance_cap);
  }

  UpdateStats Learn(std::vector<int64_t> samples, Random random) {
    const int64_t count = std::ssize(samples);
    const int64_t minibatches = std::min<int64_t>(options_.minibatches, count);
    at::Tensor sums = at::zeros({4}, observations_.options());
    for (int epoch = 0; epoch < options_.epochs; ++epoch) {
      random.Shuffle(std::span(samples));
      const at::Tensor order = at::tensor(samples, at::kLong).to(device_);
      for (int64_t i = 0; i < minibatches; ++i) {
        // Before the first step the KL is 0 by definition, and says nothing about the rate.
        sums += Step(order.slice(0, count * i / minibatches, count * (i + 1) / minibatches),
                     /*steer=*/epoch > 0 || i > 0);
      }
    }
    const std::vector<float> means = ToVector(sums / (count * options_.epochs));
    return {.samples = count,
            .undone = !AllFinite(means),
            .policy_loss = means[0],
            .value_loss = means[1],
            .kl = means[2],
            .clipped_share = means[3]};
  }

  void Save(State& state) const { model_.Save(state); }

 private:
  // Returns body(first row, row count) for each chunk of `rows`.
  template <typename Body>
  auto MapChunks(int64_t rows, const Body& body) const {
    const int64_t chunks =
        executor_.cuda ? 1
                       : std::clamp<int64_t>((rows + kChunkRows - 1) / kChunkRows, 1, kMostChunks);
    std::vector<decltype(body(0, 0))> results(chunks);
    std::vector<std::exception_ptr> errors(chunks);
    const auto run = [&](int chunk) {
      try {
        UseOneThread();
        const int64_t first = rows * chunk / chunks;
        results[chunk] = body(first, rows * (chunk + 1) / chunks - first);
      } catch (...) {
        errors[chunk] = std::current_exception();
      }
    };
    if (executor_.parallel_for) {
      executor_.parallel_for(static_cast<int>(chunks), run);
    } else {
      for (int chunk = 0; chunk < chunks; ++chunk) run(chunk);
    }
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    return results;
  }

  [[nodiscard]] Outputs Evaluate(const at::Tensor& normalized) const {
    const std::vector<Outputs> chunks =
        MapChunks(normalized.size(0), [&](int64_t first, int64_t rows) {
          return model_.Forward(normalized.narrow(0, first, rows));
        });
    std::vector<at::Tensor> means;
    std::vector<at::Tensor> values;
    for (const Outputs& chunk : chunks) {
      means.push_back(chunk.mean);
      values.push_back(chunk.value);
    }
    return {at::cat(means), chunks.front().log_std, at::cat(values)};
  }

  [[nodiscard]] Targets TargetsOf(const at::Tensor& rows) const {
    const auto pick = [&rows](const at::Tensor& all) { return all.index_select(0, rows); };
    const Outputs& proximal = targets_.proximal;
    return {.actions = pick(targets_.actions),
            .proximal = {pick(proximal.mean), proximal.log_std, pick(proximal.value)},
            .proximal_log_probability = pick(targets_.proximal_log_probability),
            .weighted_advantage = pick(targets_.weighted_advantage),
            .value_target = pick(targets_.value_target)};
  }

  // One gradient step on the samples in `minibatch`. Returns the sums of the loss's parts.
  at::Tensor Step(const at::Tensor& minibatch, bool steer) {
    const int64_t count = minibatch.size(0);
    auto chunks = MapChunks(count, [&](int64_t first, int64_t size) {
      const at::Tensor rows = minibatch.narrow(0, first, size);
      return model_.Differentiate(observations_.index_select(0, rows), TargetsOf(rows));
    });
    auto& [gradient, parts] = chunks.front();
    for (size_t i = 1; i < chunks.size(); ++i) {
      gradient += chunks[i].flat;
      parts += chunks[i].loss_parts;
    }
    gradient /= count;
    if (steer) model_.SteerLearningRate(parts[2] / count);
    model_.Step(gradient);
    return parts;
  }

  const Options& options_;
  const Executor& executor_;
  at::Device device_;
  Model model_;
  at::Tensor observations_;
  Targets targets_;
};

}  // namespace

bool CudaIsAvailable() { return at::detail::getCUDAHooks().hasCUDA(); }

UpdateStats Update(const Shapes& shapes, const Options& options, const Executor& executor,
                   const Batch& batch, int64_t number, State& state) {
  std::vector<int64_t> samples;
  for (int64_t sample = 0; sample < std::ssize(batch.outcomes); ++sample) {
    if (batch.outcomes[sample] != StepOutcome::kDiverged) samples.push_back(sample);
  }
  if (samples.empty()) return {};

  UseOneThread();
  KeepFreedMemory();
  Updater updater(shapes, options, executor, state);
  updater.Prepare(batch, samples);
  UpdateStats stats =
      updater.Learn(std::move(samples), Random(options.seed).Fork(Purpose::kShuffle).Fork(number));

  State next{.normalizer = state.normalizer};
  updater.Save(next);
  next.normalizer.Add(batch.observations, batch.outcomes);
  stats.undone = stats.undone || !AllFinite(next.parameters) || !AllFinite(next.second_moments) ||
                 !AllFinite(next.normalizer.Means());
  if (!stats.undone) state = std::move(next);
  return stats;
}

}  // namespace landfall::ppo
