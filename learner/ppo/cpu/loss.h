// The loss of libtorch/loss.cc with its derivatives written out, one sample at a time.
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

  // Computes one sample's loss. It overwrites `mean_gradient`, and adds to `log_std_gradient` and
  // `sums`.
  void Add(const Partition& partition, int64_t sample, const float* mean, float* mean_gradient,
           float* log_std_gradient, LossSums& sums) const;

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
