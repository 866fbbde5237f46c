#pragma once

#include <span>

#include "policy/file/policy.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// How well the logged targets agree with the targets that the policy gives for the logged inputs.
struct Agreement {
  // In rad, m or N m. It is far above the error from a five-digit log or another runtime's
  // rounding.
  static constexpr double kTolerance = 5e-3;

  [[nodiscard]] bool holds() const { return largest_error <= kTolerance; }

  int64_t steps = 0;
  double largest_error = 0;
};

// Runs the policy on each logged episode from its start, until an operator takes over. A recording
// of a trajectory, or one that lacks an input, contributes no steps.
Agreement Recompute(const policy::Policy& policy, std::span<const Recording> recordings);

}  // namespace landfall::transfer
