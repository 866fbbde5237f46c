#pragma once

#include <mujoco/mujoco.h>

#include "proto/experiment.pb.h"

namespace landfall::sim {

// Writes into the experiment the defaults that depend on the model: robot.joints,
// robot.passive_joints, robot.gravity_compensation, control.velocity_joints and scene.ground. A run
// stores them, so it keeps its meaning if a later release chooses other defaults. Errors in these
// keys are left for ResolveRobot to report. `alone` is the model without its scene.
void SettleDefaults(const mjModel& alone, proto::Experiment& experiment);

}  // namespace landfall::sim
