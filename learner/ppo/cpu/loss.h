// The loss of libtorch/loss.cc with its derivatives written out.
#pragma once

#include <span>

#include "learner/ppo/backend.h"
#include "learner/ppo/gaussian.h"

namespace landfall::ppo::cpu {

// The actor's loss, for one fixed log-std. Thread-safe.
class PolicyLoss {
 public:
  // `options` must outlive it.
  PolicyLoss(const Options& options, std::span<const float> proximal_log_std,
             std::span<const float> log_std);

  // `means` has a row of actions for each of `rows`, and is replaced by its gradient.
  LossSums Differentiate(const Partition& partition, std::span<const int32_t> rows,
                         std::span<float> means, std::span<float> log_std_gradient) const;

 private:
  const Options& options_;
  Gaussian gaussian_;
  // The part of the KL that does not depend on the means.
  double kl_from_std_ = 0;
};

// Adds one sample's value loss to `sums`, and returns its derivative with respect to `value`.
float AddValueLoss(const Options& options, const Partition& partition, int64_t sample, float value,
                   LossSums& sums);

}  // namespace landfall::ppo::cpu
