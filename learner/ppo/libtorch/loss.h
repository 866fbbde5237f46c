#pragma once

#include <ATen/core/Tensor.h>

#include "learner/ppo/options.h"

namespace landfall::ppo::libtorch {

// Outputs and Targets of model.h, on a device.
struct OutputTensors {
  at::Tensor mean;
  at::Tensor log_std;
  at::Tensor value;
  // The actor's estimate of its teacher's latent. It is undefined if the actor makes none.
  at::Tensor estimates;
};

struct TargetTensors {
  at::Tensor actions;
  OutputTensors proximal;
  at::Tensor log_probability;
  at::Tensor advantage;
  at::Tensor value;
  // These three are undefined without labels. `is_own` is 0 for a demonstration, and otherwise 1.
  at::Tensor labels;
  at::Tensor label_weight;
  at::Tensor is_own;
};

// The loss, summed over the samples.
struct Loss {
  // policy + imitation + value_weight * value - entropy_weight * entropy
  at::Tensor total;
  // The fields of LossSums in their order, without gradients.
  at::Tensor parts;
};

// PPO's surrogate loss against the proximal policy, with a clipped value loss and the imitation
// loss from the labels.
Loss ComputeLoss(const OutputTensors& outputs, const TargetTensors& targets,
                 const Options& options);

}  // namespace landfall::ppo::libtorch
