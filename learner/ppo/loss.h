#pragma once

#include <ATen/core/Tensor.h>

#include "learner/ppo/options.h"

namespace landfall::ppo {

// What the networks give for B samples with A actions.
struct Outputs {
  // [B, A] and [A]: a Gaussian over actions.
  at::Tensor mean;
  at::Tensor log_std;
  // [B]
  at::Tensor value;
};

// What stays fixed through an update. "Proximal" is the learner's policy before the update, which
// with lag is newer than the "behaviour" policy that acted.
struct Targets {
  at::Tensor actions;
  Outputs proximal;
  // All [B].
  at::Tensor proximal_log_probability;
  // The standardised advantage times ImportanceWeight.
  at::Tensor weighted_advantage;
  at::Tensor value_target;
};

// Sums over the samples, so that chunks of a minibatch add up.
struct LossSums {
  // policy + value_weight * value - entropy_weight * entropy
  at::Tensor total;
  // Without gradients: policy loss, value loss, KL from the proximal policy, clipped samples.
  at::Tensor parts;
};

// [B], of `actions` [B, A].
at::Tensor LogProbability(const at::Tensor& mean, const at::Tensor& log_std,
                          const at::Tensor& actions);

// Proximal over behaviour probability, capped. It is 1 without lag.
at::Tensor ImportanceWeight(const at::Tensor& proximal_log_probability,
                            const at::Tensor& behaviour_log_probability, double cap);

// The decoupled PPO loss (Hilton, Cobbe and Schulman, 2021) with a clipped value loss.
LossSums ComputeLoss(const Outputs& outputs, const Targets& targets, const Options& options);

}  // namespace landfall::ppo
