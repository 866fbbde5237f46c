#pragma once

#include <ATen/core/Tensor.h>

#include "learner/ppo/options.h"

namespace landfall::ppo::libtorch {

// Outputs and Targets of model.h, on a device.
struct OutputTensors {
  at::Tensor mean;
  at::Tensor log_std;
  at::Tensor value;
};

struct TargetTensors {
  at::Tensor actions;
  OutputTensors proximal;
  at::Tensor log_probability;
  at::Tensor advantage;
  at::Tensor value;
  // Undefined if there are none.
  at::Tensor labels;
};

// Summed over the samples.
struct Loss {
  // policy + value_weight * value - entropy_weight * entropy
  at::Tensor total;
  // As in LossSums, without gradients.
  at::Tensor parts;
};

// PPO's against the proximal policy, or else the error from the labels, with a clipped value loss.
Loss ComputeLoss(const OutputTensors& outputs, const TargetTensors& targets,
                 const Options& options);

}  // namespace landfall::ppo::libtorch
