#pragma once

#include <mujoco/mujoco.h>

#include <optional>

namespace landfall::sim {

// The radius in m, if the joint is a wheel's: a hinge without limits, about whose level axis all
// that it carries is round. `data` has the poses.
std::optional<double> WheelRadius(const mjModel& model, const mjData& data, int joint);

}  // namespace landfall::sim
