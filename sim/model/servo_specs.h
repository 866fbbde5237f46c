#pragma once

#include <string>
#include <string_view>

#include "sim/model/drives.h"
#include "sim/model/robot.h"

namespace landfall::sim {

// Before a joint's name, each of these names the model's number that is such a limit.
inline constexpr std::string_view kSpeedLimitPrefix = "landfall/speed_limit/";
inline constexpr std::string_view kAccelerationLimitPrefix = "landfall/acceleration_limit/";
inline constexpr std::string_view kJerkLimitPrefix = "landfall/jerk_limit/";

// Fills in the gains, limits and filters of the robot's joints and actuators, which have names.
absl::Status SpecifyServos(const proto::Experiment& experiment, const mjModel& model,
                           const Drives& drives, Robot& robot);

// Infinite if the model gives none.
double StatedLimit(const mjModel& model, std::string_view prefix, const std::string& joint);

// Gains that hold a joint still, from its inertia, and that a physics step of this length can
// integrate.
Gains HoldingGains(const mjModel& model, int joint, double timestep_s);

}  // namespace landfall::sim
