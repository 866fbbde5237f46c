#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace landfall::sim {

using Vector3 = std::array<double, 3>;

struct FootReading {
  bool touching = false;
  // Whether the foot touched in the previous control step and does not in this one.
  bool lifted = false;
  // The height of the foot's lowest point above the ground.
  double height_m = 0;
  // The time since the foot last touched.
  double air_time_s = 0;
  // If it landed in this step, the duration and the greatest height of the swing; otherwise 0.
  double landed_after_s = 0;
  double landed_from_m = 0;
};

// The pose and the velocity of a frame, in the world frame.
struct FrameReading {
  Vector3 position{};
  std::array<double, 4> quaternion{};
  Vector3 linear_velocity{};
  Vector3 angular_velocity{};
};

// The greatest values over the physics steps of a control step.
struct ContactPeaks {
  // The sum of the normal forces on the robot.
  double force_n = 0;
  double penetration_m = 0;
  double foot_slip_m_s = 0;
};

// The true state of the robot after a control step, free of noise. Terms read this and not the
// engine. Joints and a floating base are current; foot heights and any other base are one physics
// step old, because refreshing them would cost a fifth of the step.
struct Readings {
  // Per joint with a servo. The torque is that of the last physics step. Where a transmission has
  // play, the position is the link's and the velocity the motor's.
  std::vector<double> joint_position;
  std::vector<double> joint_velocity;
  std::vector<double> joint_torque;

  // World frame; the quaternion is w x y z, body to world.
  Vector3 base_position{};
  std::array<double, 4> base_quaternion{};
  // The base's height above the ground under it.
  double base_height_m = 0;
  // Base frame. Gravity is a unit vector.
  Vector3 base_linear_velocity{};
  Vector3 base_angular_velocity{};
  Vector3 gravity{};

  // By geom id: 1 if a geom of the robot touched something else, or the other way round, at any
  // physics step of this control step.
  std::vector<uint8_t> touching;
  // Whether the robot touched anything at all, itself included.
  bool collided = false;
  std::vector<FootReading> feet;

  // What sensors without noise would read: with the encoders' offsets, and in the IMU's own frame
  // with its misalignment.
  std::vector<double> encoder_position;
  std::array<double, 4> imu_quaternion{};
  Vector3 imu_angular_velocity{};

  // The readings from here to `mean_square_effort` are 0 unless the step is audited.
  ContactPeaks contact_peaks;
  // The share of all joints' physics steps in which the joint was at its torque limit.
  double saturated_share = 0;
  // The same share for each joint, followed by a 0 for each actuator.
  std::vector<double> peak_share;
  // By joint and then by actuator, over the physics steps of an audited control step: the mean and
  // the mean square of the torque or the control.
  std::vector<double> mean_effort;
  std::vector<double> mean_square_effort;

  // What the world's ReadingRequests ask for, in their order.
  std::vector<FrameReading> frames;
  std::vector<double> contact_forces_n;
  std::vector<double> engine_values;
  std::vector<double> ground_below_m;
  std::vector<double> touch;
};

}  // namespace landfall::sim
