// The loss of libtorch/loss.cc with its derivatives written out, one sample at a time.
#pragma once

#include <span>

#include "learner/ppo/gaussian.h"
#include "learner/ppo/model.h"

namespace landfall::ppo::cpu {

// The actor's loss, for one fixed log-std. Thread-safe.
class PolicyLoss {
 public:
  // `options` and `targets` must outlive it.
  PolicyLoss(const Options& options, const Targets& targets, std::span<const float> log_std);

  // Computes one sample's loss. It overwrites `mean_gradient`, and adds to `log_std_gradient` and
  // `sums`.
  void Add(int64_t sample, const float* mean, float* mean_gradient, float* log_std_gradient,
           LossSums& sums) const;

 private:
  const Options& options_;
  const Targets& targets_;
  Gaussian gaussian_;
  // The part of the KL that does not depend on the means.
  double kl_from_std_ = 0;
};

// Adds one sample's value loss to `sums`, and returns its derivative with respect to `value`.
float AddValueLoss(const Options& options, const Targets& targets, int64_t sample, float value,
                   LossSums& sums);

}  // namespace landfall::ppo::cpu
