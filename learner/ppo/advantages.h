#pragma once

#include <span>
#include <vector>

#include "learner/ppo/batch.h"

namespace landfall::ppo {

// The critic's values of a batch's three arrays of observations.
struct Values {
  std::span<const float> samples;
  std::span<const float> last;
  std::span<const float> final;
};

// Generalised advantage estimates, one per sample; 0 for those that diverged. A time-out is
// followed by the value of its final observation, and a termination by nothing.
std::vector<float> EstimateAdvantages(const Batch& batch, const Values& values, double gamma,
                                      double lambda);

}  // namespace landfall::ppo
