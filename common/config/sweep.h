#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::config {

inline constexpr size_t kMaxSweepSize = 1000;

// Expands sweeps such as "seed=1,2" and "network.actor=[64,64],[128]" into one list of overrides
// for each combination of values. The last sweep changes fastest. With no sweeps, the result is one
// empty combination.
absl::StatusOr<std::vector<std::vector<std::string>>> ExpandSweeps(
    std::span<const std::string> sweeps);

}  // namespace landfall::config
