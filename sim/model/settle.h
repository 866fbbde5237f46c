#pragma once

#include <mujoco/mujoco.h>

#include "proto/experiment.pb.h"

namespace landfall::sim {

// Writes out the defaults that depend on the model: robot.joints, passive_joints and
// gravity_compensation, control.velocity_joints and scene.ground. A run stores them, so it keeps
// its meaning if a later release finds other defaults. Faults are left for ResolveRobot to report.
void SettleDefaults(const mjModel& alone, proto::Experiment& experiment);

}  // namespace landfall::sim
