// From a fit to what is reported and trained with.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/identify/fit.h"

namespace landfall::transfer {

// Its range is two deviations to each side, and at least `floor` of the value and `least`. That of
// an unknown which is not determined is its prior.
proto::Estimate EstimateOf(const ReplayModel& replay_model, const Fit& fit, size_t unknown,
                           double floor, double least = 0);

// `formula` is a name and an expression of the unknowns' names. Errors carry a KeyPath.
absl::StatusOr<proto::Estimate> Derive(const proto::Entry& formula, const ReplayModel& replay_model,
                                       const Fit& fit);

// The line under `randomizers` that gives an unknown its estimate, in place of its source.
std::string RandomizerLine(const Unknown& unknown, const proto::Estimate& estimate,
                           std::string_view distribution);

// To four significant digits.
double Rounded(double value);

}  // namespace landfall::transfer
