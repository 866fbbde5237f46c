#pragma once

#include <ATen/core/Tensor.h>

#include "learner/ppo/options.h"

namespace landfall::ppo::libtorch {

// Outputs and Targets of model.h, on a device.
struct OutputTensors {
  at::Tensor mean;
  at::Tensor log_std;
  at::Tensor value;
  // Undefined if the actor makes none.
  at::Tensor estimates;
};

struct TargetTensors {
  at::Tensor actions;
  OutputTensors proximal;
  at::Tensor log_probability;
  at::Tensor advantage;
  at::Tensor value;
  // Undefined without labels. The last is 0 for a demonstration, and otherwise 1.
  at::Tensor labels;
  at::Tensor label_weight;
  at::Tensor is_own;
};

// Summed over the samples.
struct Loss {
  // policy + imitation + value_weight * value - entropy_weight * entropy
  at::Tensor total;
  // As in LossSums, without gradients.
  at::Tensor parts;
};

// PPO's against the proximal policy, with a clipped value loss, and the error from the labels.
Loss ComputeLoss(const OutputTensors& outputs, const TargetTensors& targets,
                 const Options& options);

}  // namespace landfall::ppo::libtorch
