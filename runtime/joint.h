#pragma once

#include "landfall/runtime.h"
#include "policy/controller/controller_spec.h"

namespace landfall::runtime {

// Converts a joint to the C API's struct. The result's `name` points into `joint`.
inline LandfallJoint ToC(const policy::JointSpec& joint) {
  return {joint.name.c_str(),
          static_cast<LandfallMode>(joint.mode),
          joint.kp,
          joint.kd,
          joint.default_position,
          joint.lower_limit,
          joint.upper_limit,
          joint.speed_limit,
          joint.torque_limit,
          joint.lookahead_s,
          joint.acceleration_limit,
          joint.jerk_limit,
          joint.compensates_gravity ? 1 : 0};
}

// Converts a joint from the C API's struct. It leaves the name empty, so that it allocates nothing.
inline policy::JointSpec FromC(const LandfallJoint& joint) {
  return {.kp = joint.kp,
          .kd = joint.kd,
          .default_position = joint.default_position,
          .lower_limit = joint.lower_limit,
          .upper_limit = joint.upper_limit,
          .torque_limit = joint.torque_limit,
          .speed_limit = joint.speed_limit,
          .mode = static_cast<policy::JointSpec::Mode>(joint.mode),
          .lookahead_s = joint.lookahead_s,
          .acceleration_limit = joint.acceleration_limit,
          .jerk_limit = joint.jerk_limit,
          .compensates_gravity = joint.gravity_compensation != 0};
}

}  // namespace landfall::runtime
