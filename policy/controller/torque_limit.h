#pragma once

#include <algorithm>

#include "policy/controller/controller_spec.h"

namespace landfall::policy {

// The target nearest to `target` for which the joint's servo, at this position and velocity, asks
// for no more than `torque`. The safety layer sends no other, since a servo may not know the limit.
// Training does the same, because a target that is held back moves a joint more slowly than a
// saturated servo would.
inline float WithinTorque(const JointSpec& joint, float torque, float target, float position,
                          float velocity) {
  using Mode = JointSpec::Mode;
  // `idle` is the target at which the servo gives no torque.
  const auto near = [&](float idle, float gain) {
    return std::clamp(target, idle - torque / gain, idle + torque / gain);
  };
  if (joint.mode == Mode::kTorque) return near(0, 1);
  if (joint.mode == Mode::kVelocity && joint.kd > 0) return near(velocity, joint.kd);
  // An interpolated target runs ahead of the servo's setpoint, so its distance from the joint says
  // nothing about the torque.
  if (joint.mode == Mode::kPosition && joint.kp > 0 && joint.lookahead_s == 0)
    return near(position + joint.kd * velocity / joint.kp, joint.kp);
  return target;
}

}  // namespace landfall::policy
