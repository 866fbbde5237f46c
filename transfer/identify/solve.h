#pragma once

#include <functional>
#include <span>

#include "transfer/identify/linearization.h"

namespace landfall::transfer {

// An unknown is solved for as the logit of its place in its prior range, which keeps it inside. A
// normal prior of this deviation on the logit is close to a uniform one on the range.
inline constexpr double kLogitDeviation = 1.7;

// Improves `point` by at most `iterations` steps of Levenberg-Marquardt, with the weights as they
// are, and calls `tick` after each.
void Solve(const ReplayModel& replay_model, std::span<const size_t> free, int iterations,
           const std::function<void()>& tick, Linearization& model, Linearization::Point& point);

}  // namespace landfall::transfer
