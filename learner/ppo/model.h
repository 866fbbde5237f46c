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

// The actor, the critic and their optimiser on a device, for the length of one update. The const
// methods may run on several threads at once. Nothing but Save waits for the device.
class Model {
 public:
  Model(const Shapes& shapes, const Options& options, const State& state, at::Device device);

  // From raw observations [B, D] on the host to what the networks read.
  [[nodiscard]] at::Tensor Normalize(std::span<const float> observations) const;

  [[nodiscard]] Outputs Forward(const at::Tensor& normalized) const;

  // Of `loss`, flat and in the order of the Layout.
  [[nodiscard]] at::Tensor Gradient(const at::Tensor& loss) const;

  // Changes the learning rate by a factor of 1.5 if `kl` is off its target by more than 2.
  void SteerLearningRate(const at::Tensor& kl);

  // Clips `gradient` in place, takes an Adam step and keeps the log-std within its bounds.
  void Step(at::Tensor& gradient);

  // All but the normaliser.
  void Save(State& state) const;

 private:
  Shapes shapes_;
  Options options_;
  Layout layout_;
  at::Tensor input_mean_;
  at::Tensor input_scale_;
  at::Tensor flat_;
  // Leaves of the autograd graph that share their memory with `flat_`.
  std::vector<at::Tensor> parameters_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor learning_rate_;
  int64_t steps_;
};

}  // namespace landfall::ppo
