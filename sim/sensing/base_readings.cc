#include "sim/sensing/base_readings.h"

#include <array>

namespace landfall::sim {

void ReadBasePose(const double* position, const double* quaternion, const Ground& ground,
                  Readings& readings) {
  mju_copy3(readings.base_position.data(), position);
  mju_copy4(readings.base_quaternion.data(), quaternion);
  readings.base_height_m = position[2] - ground.HeightUnder(readings.base_position);
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), quaternion);
  readings.gravity = {-rotation[6], -rotation[7], -rotation[8]};
}

void ReadFreeBase(const double* pose, const double* velocity, const Ground& ground,
                  Readings& readings) {
  ReadBasePose(pose, pose + 3, ground, readings);
  // A free joint's linear velocity is in the world frame, its angular velocity in the body's.
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), pose + 3);
  mju_mulMatTVec3(readings.base_linear_velocity.data(), rotation.data(), velocity);
  mju_copy3(readings.base_angular_velocity.data(), velocity + 3);
}

void ReadImuOnBase(const Imu& imu, Readings& readings) {
  readings.imu_quaternion = readings.base_quaternion;
  readings.imu_angular_velocity = readings.base_angular_velocity;
  if (imu.turn) TurnImu(imu.turn->data(), readings);
}

void TurnImu(const double* turn, Readings& readings) {
  std::array<mjtNum, 9> rotation{};
  mju_mulQuat(readings.imu_quaternion.data(), readings.imu_quaternion.data(), turn);
  mju_quat2Mat(rotation.data(), turn);
  mju_mulMatTVec3(readings.imu_angular_velocity.data(), rotation.data(),
                  readings.imu_angular_velocity.data());
}

}  // namespace landfall::sim
