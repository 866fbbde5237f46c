// The simulated Go2's driver with one mistake in it, which --option fault=NAME picks.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "policy/graph/pose.h"
#include "tests/support/sim_calls.h"

namespace {

using landfall::Sim;

constexpr int kJoints = 12;
constexpr int kLegJoints = 3;
constexpr int kFlippedJoint = 6;

std::string& Fault() {
  static auto& fault = *new std::string;
  return fault;
}

void* Open(const char* const* options, int count, LandfallRobot* robot, char* error, size_t size) {
  std::vector<const char*> others(options, options + count);
  std::erase_if(others, [](std::string_view option) {
    const bool is_ours = option.starts_with("fault=");
    if (is_ours) Fault() = option.substr(option.find('=') + 1);
    return is_ours;
  });
  return Sim().open(others.data(), static_cast<int>(others.size()), robot, error, size);
}

int Read(void* self, const char* signal, float* first, int size, double* age_s) {
  const int status = Sim().read(self, signal, first, size, age_s);
  const std::string_view name = signal;
  const std::span values(first, size);
  if (name == "base_quat" && Fault() == "quaternion")
    std::ranges::rotate(values, values.begin() + 1);
  if (name == "base_ang_vel" && Fault() == "world_gyro") {
    std::array<float, 4> turn{};
    Sim().read(self, "base_quat", turn.data(), 4, age_s);
    std::ranges::copy(landfall::policy::Rotated({turn[0], turn[1], turn[2], turn[3]},
                                                {values[0], values[1], values[2]}),
                      first);
  }
  if (name == "base_ang_vel" && Fault().starts_with("gyro_")) {
    if (Fault() == "gyro_flipped_x") values[0] *= -1;
    if (Fault() == "gyro_flipped_y") values[1] *= -1;
    if (Fault() == "gyro_flipped_z") values[2] *= -1;
    if (Fault() == "gyro_swapped") std::swap(values[0], values[1]);
    for (float& value : values)
      value *= Fault() == "gyro_degrees" ? 180 / std::numbers::pi_v<float> : 1;
  }
  if (!name.starts_with("joint_")) return status;
  if (Fault() == "legs") std::swap_ranges(first, first + kLegJoints, first + kLegJoints);
  if (Fault() == "sign") values[kFlippedJoint] *= -1;
  if (Fault() == "degrees" && name != "joint_torque") {
    for (float& value : values) value *= 180 / std::numbers::pi_v<float>;
  }
  return status;
}

int Write(void* self, const LandfallMotorCommand* commands) {
  if (commands == nullptr) return Sim().write(self, nullptr);
  if (Fault() == "degrees") std::abort();  // No such reading may ever turn a motor on.
  std::vector wired(commands, commands + kJoints);
  if (Fault() == "legs")
    std::swap_ranges(wired.begin(), wired.begin() + kLegJoints, wired.begin() + kLegJoints);
  if (Fault() == "sign") wired[kFlippedJoint].position *= -1;
  return Sim().write(self, wired.data());
}

}  // namespace

const LandfallDriver* landfall_driver() {
  static const LandfallDriver kDriver = {
      LANDFALL_DRIVER_VERSION, Open, Sim().receive, Read, Write, Sim().close};
  return &kDriver;
}
