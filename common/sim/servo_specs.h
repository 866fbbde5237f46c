#pragma once

#include "common/sim/robot.h"

namespace landfall::sim {

// Before a joint's name, this names the model's number that is its speed limit.
inline constexpr std::string_view kSpeedLimitPrefix = "landfall/speed_limit/";

// Fills in the gains, limits and filters of the robot's joints and actuators, which have names.
absl::Status SpecifyServos(const proto::Experiment& experiment, const mjModel& model, Robot& robot);

// Infinite if the model gives none.
double ModelSpeedLimit(const mjModel& model, const std::string& joint);

}  // namespace landfall::sim
