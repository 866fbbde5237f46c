#pragma once

#include <ATen/core/Tensor.h>

#include "learner/ppo/libtorch/forward.h"
#include "learner/ppo/options.h"

namespace landfall::ppo::libtorch {

// The arrays of some partitions, with a row for each sample. They are as in Batch and Targets.
struct Rows {
  at::Tensor observations;
  // The actor's. The labels and their weights may be undefined.
  at::Tensor actions;
  at::Tensor proximal_means;
  at::Tensor log_probabilities;
  at::Tensor advantages;
  at::Tensor labels;
  at::Tensor label_weights;
  // The critic's. `is_own` is 0 for a demonstration, and otherwise 1.
  at::Tensor proximal_values;
  at::Tensor values;
  at::Tensor is_own;
};

struct Loss {
  // What is differentiated.
  at::Tensor total;
  // The fields of LossSums in their order, without gradients.
  at::Tensor sums;
};

// Each of these is a sum over the rows, with `weights` of 1, or 0 for padding.

// PPO's surrogate loss against the proximal policy, plus the imitation loss, less the entropy
// bonus.
Loss ActorsLoss(const Forward::Result& outputs, const at::Tensor& log_std,
                const at::Tensor& proximal_log_std, const Rows& rows, const at::Tensor& weights,
                const Options& options);

// The clipped value loss.
Loss CriticsLoss(const at::Tensor& values, const Rows& rows, const at::Tensor& weights,
                 const Options& options);

}  // namespace landfall::ppo::libtorch
