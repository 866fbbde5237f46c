#pragma once

#include <algorithm>

#include "task/term.h"

namespace landfall::task {

// Tracking errors in the base's frame, for the velocity command whose values begin at `start`.
// Rewards and measures share them, so that training and the success test agree.

inline double SquaredPlanarVelocityError(const View& view, int start) {
  const double forward = view.robot.base_linear_velocity[0] - view.command[start];
  const double sideways = view.robot.base_linear_velocity[1] - view.command[start + 1];
  return forward * forward + sideways * sideways;
}

inline double YawRateError(const View& view, int start) {
  return view.robot.base_angular_velocity[2] - view.command[start + 2];
}

// Whether the robot is told to stand.
inline bool IsCommandZero(const View& view) {
  return !view.command.empty() &&
         std::ranges::all_of(view.command, [](double value) { return value == 0; });
}

}  // namespace landfall::task
