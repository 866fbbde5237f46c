#pragma once

#include <mujoco/mujoco.h>

#include <optional>

namespace landfall::sim {

// The wheel's radius in m, or nullopt if the joint does not turn a wheel. A wheel's joint is a
// hinge with no limits and a roughly horizontal axis, and the geoms that it carries are round about
// that axis. `data` must hold the kinematics.
std::optional<double> WheelRadius(const mjModel& model, const mjData& data, int joint);

}  // namespace landfall::sim
