#pragma once

#include <mujoco/mujoco.h>

#include "common/sim/readings.h"
#include "common/sim/robot.h"

namespace landfall::sim {

// Whether the contact is active and between the robot and something else.
bool IsRobotsContact(const mjContact& contact, const Robot& robot);

// Raises each of `peaks` to its value in the physics step that was just taken.
void AuditContacts(const mjModel& model, const mjData& data, const Robot& robot,
                   ContactPeaks& peaks);

}  // namespace landfall::sim
