#pragma once

#include <span>

#include "policy/file/policy.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// Between the targets that a log says the policy gave, and those that it gives for the log's
// inputs.
struct Agreement {
  // Far over what a log with five digits or another runtime's rounding causes. In rad, m or N m.
  static constexpr double kTolerance = 5e-3;

  [[nodiscard]] bool holds() const { return largest_error <= kTolerance; }

  int64_t steps = 0;
  double largest_error = 0;
};

// Each episode from its start. A recording of a trajectory, or one that lacks an input, has no
// steps.
Agreement Recompute(const policy::Policy& policy, std::span<const Recording> recordings);

}  // namespace landfall::transfer
