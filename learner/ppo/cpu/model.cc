#include "learner/ppo/model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "learner/ppo/cpu/loss.h"
#include "learner/ppo/cpu/network.h"

namespace landfall::ppo::cpu {
namespace {

// Work is cut into chunks whose number depends on the batch alone. Each is computed by one thread
// and they are summed in order, so the number of threads cannot change a bit of the result.
constexpr int64_t kChunkRows = int64_t{4} * Mlp::kTileRows;
// Bounds the memory of the chunks' gradients.
constexpr int64_t kMostChunks = 32;

int ChunksFor(int64_t rows) {
  return static_cast<int>(
      std::clamp<int64_t>((rows + kChunkRows - 1) / kChunkRows, 1, kMostChunks));
}

void AddTo(LossSums& total, const LossSums& part) {
  total.policy += part.policy;
  total.value += part.value;
  total.kl += part.kl;
  total.clipped += part.clipped;
  total.imitation += part.imitation;
}

class CpuModel : public Model {
 public:
  CpuModel(const Shapes& shapes, const Options& options, const State& state,
           const Executor& executor)
      : shapes_(shapes),
        actions_(shapes.actions()),
        options_(options),
        executor_(executor),
        layout_(shapes),
        input_mean_(state.normalizer.Means()),
        input_scale_(state.normalizer.Scales()),
        actor_(shapes.actor, std::span(layout_.tensors).first(layout_.log_std_index + 1), state),
        critic_(shapes.critic, std::span(layout_.tensors).subspan(layout_.log_std_index + 1),
                state),
        learning_rate_(state.learning_rate),
        first_step_(state.optimizer_steps),
        steps_(first_step_) {}

  Outputs Evaluate(std::span<const float> observations, const Sequences& /*sequences*/) override {
    return {
        Forward(actor_, observations), {LogStd().begin(), LogStd().end()}, Values(observations)};
  }

  std::vector<float> Values(std::span<const float> observations) override {
    return Forward(critic_, observations);
  }

  void SetTargets(const Targets& targets) override { targets_ = &targets; }

  void RunEpoch(std::span<const int64_t> samples, int64_t minibatches) override {
    for (int64_t i = 0; i < minibatches; ++i) {
      const int64_t first = std::ssize(samples) * i / minibatches;
      const int64_t count = std::ssize(samples) * (i + 1) / minibatches - first;
      const LossSums sums = Differentiate(samples.subspan(first, count));
      AddTo(sums_, sums);
      if (steps_ > first_step_) AdaptLearningRate(sums.kl / static_cast<double>(count));
      ++steps_;
      executor_.parallel_for(2, [&](int index) {
        (index == 0 ? actor_ : critic_)
            .Step(ChunksFor(count), count, options_.max_gradient_norm, learning_rate_, steps_);
      });
      for (float& value : LogStd()) {
        value = std::clamp(value, static_cast<float>(std::log(options_.min_std)),
                           static_cast<float>(std::log(options_.max_std)));
      }
    }
  }

  LossSums Save(State& state) override {
    actor_.Save(state);
    critic_.Save(state);
    state.learning_rate = learning_rate_;
    state.optimizer_steps = steps_;
    return sums_;
  }

 private:
  std::span<float> LogStd() { return actor_.mlp().parameters().back().All().first(actions_); }

  // Calls body(network, chunk, first row, rows). One chunk's tiles come in order, on one thread.
  template <typename Body>
  void ForEachTile(std::initializer_list<Network*> networks, int64_t count, const Body& body) {
    const int chunks = ChunksFor(count);
    for (Network* network : networks) network->ReserveChunks(chunks);
    executor_.parallel_for(static_cast<int>(networks.size()) * chunks, [&](int task) {
      const int chunk = task % chunks;
      const int64_t end = count * (chunk + 1) / chunks;
      for (int64_t first = count * chunk / chunks; first < end; first += Mlp::kTileRows) {
        body(*networks.begin()[task / chunks], chunk, first,
             static_cast<int>(std::min<int64_t>(Mlp::kTileRows, end - first)));
      }
    });
  }

  std::vector<float> Forward(Network& network, std::span<const float> observations) {
    const int64_t count = std::ssize(observations) / shapes_.observations;
    const int width = &network == &actor_ ? actions_ : 1;
    std::vector<float> outputs(count * width);
    ForEachTile({&network}, count, [&](Network& /*network*/, int chunk, int64_t first, int rows) {
      Mlp::Pass& pass = network.chunk(chunk).pass;
      for (int row = 0; row < rows; ++row)
        Normalize(observations, first + row, network.mlp(), pass, row);
      network.mlp().Forward(rows, pass);
      for (int row = 0; row < rows; ++row)
        std::copy_n(pass.values.back().Row(row), width, &outputs[(first + row) * width]);
    });
    return outputs;
  }

  void Normalize(std::span<const float> observations, int64_t sample, const Mlp& mlp,
                 Mlp::Pass& pass, int row) const {
    const int first = mlp.first_input();
    const float* raw = &observations[sample * shapes_.observations + first];
    Matrix& inputs = pass.values.front();
    float* normalized = inputs.Row(row);
    for (int i = 0; i < inputs.columns(); ++i) {
      const float value = (raw[i] - input_mean_[first + i]) * input_scale_[first + i];
      normalized[i] = std::min(std::max(value, -Normalizer::kClip), Normalizer::kClip);
    }
  }

  // Shuffled samples lie all over the batch. Prefetching them together lets their cache misses
  // overlap.
  void Prefetch(std::span<const int64_t> samples) const {
    const auto fetch = [](std::span<const float> values, int64_t sample, int64_t width) {
      for (int64_t i = 0; i < width; i += kLine) __builtin_prefetch(&values[sample * width + i]);
      __builtin_prefetch(&values[(sample + 1) * width - 1]);
    };
    for (const int64_t sample : samples) {
      if (shapes_.images.empty()) fetch(targets_->observations, sample, shapes_.observations);
      fetch(targets_->actions, sample, actions_);
      fetch(targets_->proximal.means, sample, actions_);
    }
  }

  // Leaves the gradients in the networks' chunks.
  LossSums Differentiate(std::span<const int64_t> samples) {
    const PolicyLoss policy_loss(options_, *targets_, LogStd());
    const int64_t count = std::ssize(samples);
    const int chunks = ChunksFor(count);
    std::array<std::array<LossSums, kMostChunks>, 2> parts;
    ForEachTile(
        {&actor_, &critic_}, count, [&](Network& network, int chunk, int64_t first, int rows) {
          auto& [pass, gradient] = network.chunk(chunk);
          if (first == count * chunk / chunks) {
            for (Matrix& tensor : gradient) std::ranges::fill(tensor.All(), 0);
          }
          Prefetch(samples.subspan(first, rows));
          for (int row = 0; row < rows; ++row)
            Normalize(targets_->observations, samples[first + row], network.mlp(), pass, row);
          network.mlp().Forward(rows, pass);
          const bool is_actor = &network == &actor_;
          LossSums sums;
          for (int row = 0; row < rows; ++row) {
            const int64_t sample = samples[first + row];
            const float* output = pass.values.back().Row(row);
            float* output_gradient = pass.gradients.back().Row(row);
            if (is_actor) {
              policy_loss.Add(sample, output, output_gradient, gradient.back().Row(0), sums);
            } else {
              *output_gradient = AddValueLoss(options_, *targets_, sample, *output, sums);
            }
          }
          AddTo(parts[is_actor ? 0 : 1][chunk], sums);
          network.mlp().Backward(rows, pass, gradient);
        });
    LossSums total;
    for (const auto& network_parts : parts) {
      for (const LossSums& part : network_parts) AddTo(total, part);
    }
    return total;
  }

  void AdaptLearningRate(double kl) {
    if (options_.target_kl == 0) return;
    double rate = learning_rate_;
    if (kl > kKlTolerance * options_.target_kl) {
      rate = std::min(rate, std::max(rate / kRateFactor, kLeastRate));
    } else if (kl < options_.target_kl / kKlTolerance) {
      rate = std::max(rate, std::min(rate * kRateFactor, kMostRate));
    }
    learning_rate_ = static_cast<float>(rate);
  }

  const Shapes& shapes_;
  int actions_;
  const Options& options_;
  const Executor& executor_;
  Layout layout_;
  std::vector<float> input_mean_;
  std::vector<float> input_scale_;
  // The actor's last tensor is the log-std.
  Network actor_;
  Network critic_;
  float learning_rate_;
  int64_t first_step_;
  int64_t steps_;
  const Targets* targets_ = nullptr;
  LossSums sums_;
};

}  // namespace
}  // namespace landfall::ppo::cpu

namespace landfall::ppo {

bool FitsCpuModel(const Shapes& shapes) {
  return cpu::Mlp::CanBe(shapes.actor) && cpu::Mlp::CanBe(shapes.critic);
}

std::unique_ptr<Model> MakeCpuModel(const Shapes& shapes, const Options& options,
                                    const State& state, const Executor& executor) {
  return std::make_unique<cpu::CpuModel>(shapes, options, state, executor);
}

}  // namespace landfall::ppo
