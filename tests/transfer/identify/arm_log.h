#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "common/base/random.h"

namespace landfall::transfer {

inline constexpr const char* kArmRig = "tests/data/arm_rig.yaml";

struct Arm {
  // Past this, the motor gives only half of any further torque.
  double knee_nm = 100;
  bool has_torque = false;
  double friction_nm = 0;
  double kp = 10;
  double kd = 0.5;
  // The angle at which it meets a stiff wall.
  double wall_rad = 100;
  // Each row has the target of this many rows later.
  int clock_lead_rows = 0;
};

// The rig's equation of motion, 1.3 times as heavy, with a damping of 0.2 and 17 ms of delay.
inline std::string LogOfArm(const Arm& arm = {}) {
  constexpr double kStepS = 1e-4;
  const auto goal = [](int tick) {
    return tick < 0 ? 0 : 0.6 * std::sin(0.04 * tick) + 0.4 * std::sin(0.11 * tick);
  };
  std::string text = arm.has_torque ? "time,goal_elbow,q1,joint_torque.elbow_joint\n"
                                    : "time,goal_elbow,q1,other\n";
  Random noise(1);
  double angle = 0;
  double speed = 0;
  for (int step = 0; step < 100'000; ++step) {
    const double asked = arm.kp * (goal((step + 830) / 100 - 10) - angle) - arm.kd * speed;
    const double torque = (asked + std::clamp(asked, -arm.knee_nm, arm.knee_nm)) / 2;
    if (step % 100 == 0)
      absl::StrAppendFormat(&text, "%.2f,%.6f,%.6f,%.4f\n", step * kStepS,
                            goal(step / 100 + arm.clock_lead_rows), angle + 1e-3 * noise.Normal(),
                            torque);
    const double wall = angle > arm.wall_rad ? 2000 * (angle - arm.wall_rad) + 30 * speed : 0;
    const double drag = 0.2 * speed + arm.friction_nm * std::tanh(100 * speed) + wall;
    speed += kStepS * (torque - drag - 1.3 * 9.81 * 0.3 * std::sin(angle)) / 0.13;
    angle += kStepS * speed;
  }
  return text;
}

}  // namespace landfall::transfer
