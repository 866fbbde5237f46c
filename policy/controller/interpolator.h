#pragma once

#include "policy/controller/controller_spec.h"

namespace landfall::policy {

// What a joint's servo is told. It starts at the joint's position, at rest.
struct Setpoint {
  double position;
  double velocity;
  double acceleration;
};

// Moves `setpoint` towards `target` for one servo period, within the joint's speed, acceleration
// and jerk limits. Where those allow, it trails a moving target by the joint's look-ahead.
void Interpolate(const JointSpec& joint, double target, double period_s, Setpoint& setpoint);

}  // namespace landfall::policy
