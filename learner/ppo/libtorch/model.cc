#include "learner/ppo/model.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>

#include "learner/ppo/libtorch/forward.h"
#include "learner/ppo/libtorch/gru.h"
#include "learner/ppo/libtorch/loss.h"

namespace landfall::ppo::libtorch {
namespace {

// With more rows, a convolution's activations no longer fit the cache, and their memory comes from
// the operating system each time.
constexpr int64_t kImageChunkRows = 96;

// LibTorch's own threads would split sums in another way on each machine, and spin while idle.
void UseOneThread() {
  static std::once_flag once;
  std::call_once(once, [] { at::set_num_threads(1); });
  at::internal::lazy_init_num_threads();
}

std::vector<float> ToVector(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU).contiguous();
  return {host.const_data_ptr<float>(), host.const_data_ptr<float>() + host.numel()};
}

void ClipNorm(const at::Tensor& gradient, double max_norm) {
  gradient.mul_((max_norm / (gradient.norm() + 1e-6)).clamp_max(1));
}

// Adds the terms in order. The sum overwrites the first term.
at::Tensor Sum(std::span<const at::Tensor> terms) {
  for (const at::Tensor& term : terms.subspan(1)) terms.front().add_(term);
  return terms.front();
}

struct Grouping {
  // The environments, in the order of their samples.
  std::vector<int64_t> envs;
  // Each sample's row, once the environments are laid out in that order.
  std::vector<int64_t> places;
};

Grouping GroupByEnv(std::span<const int64_t> samples, int64_t steps) {
  Grouping grouping;
  for (const int64_t sample : samples) {
    if (grouping.envs.empty() || grouping.envs.back() != sample / steps)
      grouping.envs.push_back(sample / steps);
    grouping.places.push_back((std::ssize(grouping.envs) - 1) * steps + sample % steps);
  }
  return grouping;
}

// The update in LibTorch's autograd. Within an epoch the host never waits for the device.
class LibTorchModel : public Model {
 public:
  LibTorchModel(const Shapes& shapes, const Options& options, const State& state,
                const Executor& executor)
      : shapes_(shapes),
        options_(options),
        layout_(shapes),
        executor_(executor),
        device_(executor.device == Device::kCuda ? at::kCUDA : at::kCPU),
        input_mean_(Upload(state.normalizer.Means())),
        input_scale_(Upload(state.normalizer.Scales())),
        flat_(Upload(state.parameters)),
        first_moments_(Upload(state.first_moments)),
        second_moments_(Upload(state.second_moments)),
        learning_rate_(Upload(std::span(&state.learning_rate, 1))),
        sums_(at::zeros({5}, flat_.options())),
        first_step_(state.optimizer_steps),
        steps_(first_step_) {
    for (const TensorPlace& place : layout_.tensors) {
      parameters_.push_back(
          flat_.narrow(0, place.offset, place.size).view(place.shape).detach().requires_grad_());
    }
    if (!shapes.action_mirror.empty()) UploadMirror();
  }

  Outputs Evaluate(std::span<const float> observations, const Sequences& sequences) override {
    const c10::NoGradGuard no_grad;
    const at::Tensor normalized = Normalize(observations);
    const OutputTensors outputs =
        is_recurrent()
            ? WithCritic({shapes_.actor, parameters_, SequencesOf(normalized, sequences), {}},
                         normalized)
            : ForwardInChunks(normalized);
    return {ToVector(outputs.mean), ToVector(outputs.log_std), ToVector(outputs.value)};
  }

  std::vector<float> Values(std::span<const float> observations) override {
    const c10::NoGradGuard no_grad;
    return ToVector(RunCritic(Normalize(observations)));
  }

  void SetTargets(const Targets& targets) override {
    observations_ = Normalize(targets.observations);
    if (is_recurrent()) sequences_ = SequencesOf(observations_, targets.sequences);
    const Outputs& proximal = targets.proximal;
    targets_ = {.actions = Upload(targets.actions).view({-1, shapes_.actions()}),
                .proximal = {Upload(proximal.means).view({-1, shapes_.actions()}),
                             Upload(proximal.log_std), Upload(proximal.values)},
                .log_probability = Upload(targets.log_probabilities),
                .advantage = Upload(targets.advantages),
                .value = Upload(targets.values)};
    if (targets.labels.empty()) return;
    targets_.labels = Upload(targets.labels).view({observations_.size(0), -1});
    targets_.label_weight = Upload(targets.label_weights);
    targets_.is_own = targets_.label_weight.new_ones({observations_.size(0)});
    targets_.is_own.slice(0, targets.first_demonstration).zero_();
  }

  void RunEpoch(std::span<const int64_t> samples, int64_t minibatches) override {
    const at::Tensor order = Upload(samples);
    const Grouping grouping =
        is_recurrent() ? GroupByEnv(samples, sequences_.inputs.size(1)) : Grouping();
    const at::Tensor envs = Upload(grouping.envs);
    const at::Tensor places = Upload(grouping.places);
    // The GRU runs through every environment that has one of these samples.
    const auto recur = [&](int64_t first, int64_t end) {
      const int64_t steps = sequences_.inputs.size(1);
      const int64_t first_env = grouping.places[first] / steps;
      const at::Tensor own = envs.slice(0, first_env, grouping.places[end - 1] / steps + 1);
      return ForwardPass(shapes_.actor, parameters_, sequences_.Pick(own),
                         places.slice(0, first, end) - first_env * steps);
    };
    for (int64_t i = 0; i < minibatches; ++i) {
      const int64_t first = std::ssize(samples) * i / minibatches;
      const int64_t count = std::ssize(samples) * (i + 1) / minibatches - first;
      std::vector<at::Tensor> gradients(ChunksFor(count));
      std::vector<at::Tensor> parts(gradients.size());
      ForEachChunk(count, [&](int chunk, int64_t from, int64_t to) {
        const at::Tensor rows = order.slice(0, first + from, first + to);
        const at::Tensor observations = observations_.index_select(0, rows);
        const ForwardPass actor = is_recurrent()
                                      ? recur(first + from, first + to)
                                      : ForwardPass(shapes_.actor, parameters_, observations);
        const Loss loss = ComputeLoss(WithCritic(actor, observations), TargetsOf(rows), options_);
        std::vector<at::Tensor> each = torch::autograd::grad({loss.total / count}, parameters_);
        for (at::Tensor& gradient : each) gradient = gradient.flatten();
        gradients[chunk] = at::cat(each);
        parts[chunk] = loss.parts;
      });
      const at::Tensor sums = Sum(parts);
      sums_ += sums;
      if (steps_ > first_step_) AdaptLearningRate(sums[2] / count);
      const at::Tensor gradient = Sum(gradients);
      Step(partners_.defined() ? (gradient + signs_ * gradient.index_select(0, partners_)) / 2
                               : gradient);
    }
  }

  LossSums Save(State& state) override {
    state.parameters = ToVector(flat_);
    state.first_moments = ToVector(first_moments_);
    state.second_moments = ToVector(second_moments_);
    state.learning_rate = ToVector(learning_rate_).front();
    state.optimizer_steps = steps_;
    const std::vector<float> sums = ToVector(sums_);
    return {sums[0], sums[1], sums[2], sums[3], sums[4]};
  }

 private:
  [[nodiscard]] bool is_recurrent() const { return shapes_.recurrent_width() > 0; }

  // The number of chunks depends on the batch alone, so the number of threads changes no result.
  [[nodiscard]] int ChunksFor(int64_t rows) const {
    constexpr int64_t kMostChunks = 128;
    if (shapes_.images.empty() || !device_.is_cpu()) return 1;
    return static_cast<int>(std::min(kMostChunks, (rows + kImageChunkRows - 1) / kImageChunkRows));
  }

  // Calls body(chunk, first row, end) on the executor's threads, and throws what any of them threw.
  template <typename Body>
  void ForEachChunk(int64_t rows, const Body& body) const {
    const int chunks = ChunksFor(rows);
    std::vector<std::exception_ptr> errors(chunks);
    executor_.parallel_for(chunks, [&](int chunk) {
      try {
        UseOneThread();
        body(chunk, rows * chunk / chunks, rows * (chunk + 1) / chunks);
      } catch (const std::exception&) {
        errors[chunk] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  // A forward pass without gradients. Only the convolutions need chunks, but the whole actor goes
  // through them.
  [[nodiscard]] OutputTensors ForwardInChunks(const at::Tensor& normalized) const {
    std::vector<at::Tensor> means(ChunksFor(normalized.size(0)));
    ForEachChunk(normalized.size(0), [&](int chunk, int64_t first, int64_t end) {
      const c10::NoGradGuard no_grad;
      means[chunk] = ForwardPass(shapes_.actor, parameters_, normalized.slice(0, first, end))
                         .Output(policy::kNetworkOutput);
    });
    return {at::cat(means), parameters_[layout_.log_std_index], RunCritic(normalized)};
  }

  [[nodiscard]] at::Tensor Upload(std::span<const int64_t> indices) const {
    return at::tensor(at::IntArrayRef(indices.data(), indices.size()), at::kLong).to(device_);
  }

  [[nodiscard]] at::Tensor Upload(std::span<const float> values) const {
    return at::tensor(at::ArrayRef(values.data(), values.size()), at::kFloat).to(device_);
  }

  void UploadMirror() {
    Mirror all;
    for (const TensorPlace& place : layout_.tensors) {
      const Mirror& rows = place.rows;
      const Mirror& columns = place.columns;
      Mirror own;
      for (int row = 0; row < rows.size(); ++row) {
        for (int i = 0; i < columns.size(); ++i)
          own.Add(rows.partners[row] * columns.size() + columns.partners[i],
                  rows.signs[row] * columns.signs[i]);
      }
      all.Append(own);
    }
    partners_ = at::tensor(at::ArrayRef(all.partners), at::kLong).to(device_);
    signs_ = Upload(all.signs);
  }

  [[nodiscard]] at::Tensor Normalize(std::span<const float> observations) const {
    const int64_t width = shapes_.observations;
    return Upload(observations)
        .view({std::ssize(observations) / width, width})
        .sub_(input_mean_)
        .mul_(input_scale_)
        .clamp_(-Normalizer::kClip, Normalizer::kClip);
  }

  [[nodiscard]] SequenceTensors SequencesOf(const at::Tensor& normalized,
                                            const Sequences& sequences) const {
    std::vector<float> continues(sequences.outcomes.size());
    std::ranges::transform(sequences.outcomes, continues.begin(), [](StepOutcome outcome) {
      return outcome == StepOutcome::kContinued ? 1.0F : 0.0F;
    });
    return {normalized.narrow(1, 0, shapes_.actor_inputs).unflatten(0, {-1, sequences.steps}),
            Upload(sequences.memories).view({-1, shapes_.recurrent_width()}),
            Upload(continues).view({-1, sequences.steps, 1})};
  }

  [[nodiscard]] at::Tensor RunCritic(const at::Tensor& normalized) const {
    return ForwardPass(shapes_.critic, std::span(parameters_).subspan(layout_.log_std_index + 1),
                       normalized)
        .Output(policy::kNetworkOutput)
        .squeeze(1);
  }

  [[nodiscard]] OutputTensors WithCritic(const ForwardPass& actor,
                                         const at::Tensor& normalized) const {
    // A teacher's latent is no estimate of anything.
    return {actor.Output(policy::kNetworkOutput), parameters_[layout_.log_std_index],
            RunCritic(normalized),
            is_recurrent() ? actor.Output(policy::kNetworkLatent) : at::Tensor()};
  }

  [[nodiscard]] TargetTensors TargetsOf(const at::Tensor& rows) const {
    const auto pick = [&rows](const at::Tensor& all) {
      return all.defined() ? all.index_select(0, rows) : all;
    };
    const OutputTensors& proximal = targets_.proximal;
    return {.actions = pick(targets_.actions),
            .proximal = {pick(proximal.mean), proximal.log_std, pick(proximal.value)},
            .log_probability = pick(targets_.log_probability),
            .advantage = pick(targets_.advantage),
            .value = pick(targets_.value),
            .labels = pick(targets_.labels),
            .label_weight = pick(targets_.label_weight),
            .is_own = pick(targets_.is_own)};
  }

  void AdaptLearningRate(const at::Tensor& kl) {
    if (options_.target_kl == 0) return;
    const at::Tensor& rate = learning_rate_;
    const at::Tensor slower = (rate / kRateFactor).clamp_min(kLeastRate).minimum(rate);
    const at::Tensor faster = (rate * kRateFactor).clamp_max(kMostRate).maximum(rate);
    learning_rate_ = at::where(kl > kKlTolerance * options_.target_kl, slower,
                               at::where(kl < options_.target_kl / kKlTolerance, faster, rate));
  }

  // LibTorch's Adam takes its rate from the host, which would mean waiting for the KL.
  void Step(const at::Tensor& gradient) {
    const TensorPlace& log_std = layout_.tensors[layout_.log_std_index];
    const int64_t critic_start = log_std.offset + log_std.size;
    ClipNorm(gradient.slice(0, 0, critic_start), options_.max_gradient_norm);
    ClipNorm(gradient.slice(0, critic_start), options_.max_gradient_norm);

    const auto step = static_cast<double>(++steps_);
    first_moments_.lerp_(gradient, 1 - kAdamBeta1);
    second_moments_.mul_(kAdamBeta2).addcmul_(gradient, gradient, 1 - kAdamBeta2);
    const at::Tensor denominator =
        (second_moments_ / (1 - std::pow(kAdamBeta2, step))).sqrt_().add_(kAdamEpsilon);
    flat_.addcdiv_(first_moments_ * learning_rate_, denominator,
                   -1 / (1 - std::pow(kAdamBeta1, step)));
    flat_.narrow(0, log_std.offset, log_std.size)
        .clamp_(std::log(options_.min_std), std::log(options_.max_std));
  }

  const Shapes& shapes_;
  const Options& options_;
  Layout layout_;
  const Executor& executor_;
  at::Device device_;
  at::Tensor input_mean_;
  at::Tensor input_scale_;
  at::Tensor flat_;
  // Each tensor of the layout, as a view of `flat_`.
  std::vector<at::Tensor> parameters_;
  // The mirror of `flat_`, if the networks are symmetric.
  at::Tensor partners_;
  at::Tensor signs_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor learning_rate_;
  at::Tensor sums_;
  int64_t first_step_;
  int64_t steps_;
  at::Tensor observations_;
  SequenceTensors sequences_;
  TargetTensors targets_;
};

}  // namespace
}  // namespace landfall::ppo::libtorch

namespace landfall::ppo {

bool CudaIsAvailable() { return at::detail::getCUDAHooks().hasCUDA(); }

std::unique_ptr<Model> MakeLibTorchModel(const Shapes& shapes, const Options& options,
                                         const State& state, const Executor& executor) {
  libtorch::UseOneThread();
  return std::make_unique<libtorch::LibTorchModel>(shapes, options, state, executor);
}

}  // namespace landfall::ppo
