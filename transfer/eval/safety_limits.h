#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/file/deployment.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// The range that each value of the commands covers at the start of this many episodes. It throws
// sim::MujocoError if one cannot start.
std::vector<task::Range> DrawnCommandRanges(const Scenario& scenario, int episodes,
                                            task::Environment& environment);

// Resolves the experiment's `safety` keys for its robot, with the command ranges of the scenario's
// conditions. The gate runs behind these limits, and an export carries them.
absl::StatusOr<policy::SafetySpec> SafetyLimitsOf(const Scenario& scenario);

// The limits that a user can set, by names such as "safety.max_tilt_deg". A verdict stores them.
using NamedLimits = std::map<std::string, double>;
NamedLimits NameLimits(const policy::SafetySpec& spec);

// The limits that are looser in `spec` than they were `before`, each described in a form such as
// "safety.max_tilt_deg: 180, not 60".
std::vector<std::string> LoosenedLimits(const NamedLimits& before, const policy::SafetySpec& spec);

}  // namespace landfall::transfer
