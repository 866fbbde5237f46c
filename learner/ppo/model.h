#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "learner/ppo/loss.h"
#include "learner/ppo/options.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

// A copy of `values` on the device, and the way back.
at::Tensor ToTensor(std::span<const float> values, at::Device device);
std::vector<float> ToVector(const at::Tensor& tensor);

// Of the loss summed over some samples.
struct Gradient {
  // In the order of the Layout.
  at::Tensor flat;
  // As in LossSums.
  at::Tensor loss_parts;
};

// The actor, the critic and their optimiser on a device, for the length of one update. The const
// methods may run on several threads at once. Nothing but Save waits for the device.
class Model {
 public:
  Model(const Shapes& shapes, const Options& options, const State& state, at::Device device);

  // From raw observations [B, D] on the host to what the networks read.
  [[nodiscard]] at::Tensor Normalize(std::span<const float> observations) const;

  [[nodiscard]] Outputs Forward(const at::Tensor& normalized) const;

  [[nodiscard]] Gradient Differentiate(const at::Tensor& normalized, const Targets& targets) const;

  // Changes the learning rate by a factor of 1.5 if `kl` is off its target by more than 2.
  void SteerLearningRate(const at::Tensor& kl);

  // Clips `gradient` in place, takes an Adam step and keeps the log-std within its bounds.
  void Step(at::Tensor& gradient);

  // All but the normaliser.
  void Save(State& state) const;

 private:
  using Tensors = std::span<const at::Tensor>;

  [[nodiscard]] std::vector<at::Tensor> Views(const at::Tensor& flat) const;
  [[nodiscard]] Tensors Actor(Tensors all) const { return all.first(layout_.log_std_index); }
  [[nodiscard]] Tensors Critic(Tensors all) const { return all.subspan(layout_.log_std_index + 1); }
  [[nodiscard]] at::Tensor ActorInputs(const at::Tensor& normalized) const {
    return normalized.narrow(1, 0, shapes_.actor_inputs);
  }

  Shapes shapes_;
  Options options_;
  Layout layout_;
  at::Tensor input_mean_;
  at::Tensor input_scale_;
  at::Tensor flat_;
  // Views of `flat_`.
  std::vector<at::Tensor> parameters_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor learning_rate_;
  int64_t steps_;
};

}  // namespace landfall::ppo
