// Writes what acts on a lane into MuJoCo's data.
#pragma once

#include <mujoco/mujoco.h>

#include "sim/engine/engine.h"

namespace landfall::sim {

inline void ApplyEfforts(const Robot& robot, const Lane& lane, mjData& data) {
  const double* effort = lane.efforts.data();
  for (const int dof : robot.velocity_indices) data.qfrc_applied[dof] = *effort++;
  for (const int control : robot.control_indices) data.ctrl[control] = *effort++;
}

inline void ApplyForces(const Disturbance& disturbance, mjData& data) {
  for (size_t body = 0; body < disturbance.forces_n.size(); ++body)
    mju_copy3(&data.xfrc_applied[6 * body], disturbance.forces_n[body].data());
}

}  // namespace landfall::sim
