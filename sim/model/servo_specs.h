#pragma once

#include <string>
#include <string_view>

#include "sim/model/drives.h"
#include "sim/model/robot.h"

namespace landfall::sim {

// A model states a joint's limit as a custom <numeric> whose name is one of these prefixes followed
// by the joint's name.
inline constexpr std::string_view kSpeedLimitPrefix = "landfall/speed_limit/";
inline constexpr std::string_view kAccelerationLimitPrefix = "landfall/acceleration_limit/";
inline constexpr std::string_view kJerkLimitPrefix = "landfall/jerk_limit/";

// Fills in the gains, limits and filters of `robot.joints` and `robot.actuators`, whose names must
// already be set.
absl::Status SpecifyServos(const proto::Experiment& experiment, const mjModel& model,
                           const Drives& drives, Robot& robot);

// The limit that the model states for `joint` under one of the prefixes above, or infinity if it
// states none.
double StatedLimit(const mjModel& model, std::string_view prefix, const std::string& joint);

// Gains that hold a joint still. They follow from the joint's inertia, and are capped so that a
// physics step of `timestep_s` integrates them stably.
Gains HoldingGains(const mjModel& model, int joint, double timestep_s);

}  // namespace landfall::sim
