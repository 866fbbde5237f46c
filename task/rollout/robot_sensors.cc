#include "task/rollout/robot_sensors.h"

#include <algorithm>

namespace landfall::rollout {
namespace {

template <typename Values>
bool Copy(const Values& from, std::span<float> to) {
  if (from.size() == to.size()) std::ranges::copy(from, to.begin());
  return from.size() == to.size();
}

}  // namespace

bool ReadSensor(task::Environment& environment, std::string_view signal, std::span<float> values) {
  std::span<const float> inputs = environment.inputs();
  for (const policy::InputSpec& input : environment.task().actor.spec.inputs) {
    if (input.name == signal && !input.privileged) return Copy(inputs.first(input.size), values);
    inputs = inputs.subspan(input.size);
  }
  // A signal that the actor does not read has no delay or noise.
  const sim::Readings& readings = environment.simulator().readings();
  if (signal == "joint_pos") return Copy(readings.encoder_position, values);
  if (signal == "joint_vel") return Copy(readings.joint_velocity, values);
  if (signal == "joint_torque") return Copy(readings.joint_torque, values);
  if (signal == "base_quat") return Copy(readings.imu_quaternion, values);
  return signal == "base_ang_vel" && Copy(readings.imu_angular_velocity, values);
}

}  // namespace landfall::rollout
