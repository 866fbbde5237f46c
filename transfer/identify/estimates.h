// Turns a fit into estimates for the report and randomizer ranges for training.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/identify/fit.h"

namespace landfall::transfer {

// The estimate's `range` reaches two standard deviations to each side of the value. It also reaches
// at least `floor` times the value, and at least `least`. If the unknown is poorly determined, the
// range is its prior.
proto::Estimate EstimateOf(const ReplayModel& replay_model, const Fit& fit, size_t unknown,
                           double floor, double least = 0);

// Estimates a formula of the unknowns, with its uncertainty propagated to first order. `formula` is
// an entry of `rig.derived`. Errors carry a KeyPath.
absl::StatusOr<proto::Estimate> Derive(const proto::Entry& formula, const ReplayModel& replay_model,
                                       const Fit& fit);

// The YAML line under `randomizers` that draws from the estimate's range, and replaces the
// randomizer that the unknown came from.
std::string RandomizerLine(const Unknown& unknown, const proto::Estimate& estimate,
                           std::string_view distribution);

// Rounds to four significant digits.
double Rounded(double value);

}  // namespace landfall::transfer
