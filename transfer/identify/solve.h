#pragma once

#include <functional>
#include <span>

#include "transfer/identify/linearization.h"

namespace landfall::transfer {

// The solver works on the logit of each unknown's position in its prior range, which keeps the
// unknown inside that range. A normal prior with this standard deviation on the logit is close to a
// uniform prior on the range.
inline constexpr double kLogitDeviation = 1.7;

// Improves `point` by at most `iterations` steps of Levenberg-Marquardt, with the current weights,
// and calls `tick` after each step.
void Solve(const ReplayModel& replay_model, std::span<const size_t> free, int iterations,
           const std::function<void()>& tick, Linearization& model, Linearization::Point& point);

}  // namespace landfall::transfer
