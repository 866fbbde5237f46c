// The signals that a robot's own sensors give. The simulator and the runtime both describe them so.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "policy/controller/controller_spec.h"

namespace landfall::policy {

inline InputSpec JointInput(std::string name, std::string unit, int joints) {
  return {.name = std::move(name),
          .size = joints,
          .unit = std::move(unit),
          .frame = "joints",
          .order = InputSpec::Order::kJoints,
          .is_onboard = true};
}

inline InputSpec EncoderInput(int joints) { return JointInput("joint_pos", "rad", joints); }
inline InputSpec JointVelocityInput(int joints) { return JointInput("joint_vel", "rad/s", joints); }

inline InputSpec GyroscopeInput() {
  return {.name = "base_ang_vel", .size = 3, .unit = "rad/s", .frame = "base", .is_onboard = true};
}

inline InputSpec OrientationInput() {
  return {.name = "base_quat",
          .size = 4,
          .unit = "1",
          .frame = "w x y z, base to world",
          .is_onboard = true};
}

inline std::array<InputSpec, 4> OnboardInputs(int joints) {
  return {EncoderInput(joints), JointVelocityInput(joints), GyroscopeInput(), OrientationInput()};
}

}  // namespace landfall::policy
