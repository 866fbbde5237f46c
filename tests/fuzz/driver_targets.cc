#include <cmath>

#include "absl/log/check.h"
#include "runtime/drive/error.h"
#include "runtime/drivers/base/source.h"
#include "runtime/drivers/serial/calibration.h"
#include "runtime/drivers/serial/packets.h"
#include "runtime/drivers/unitree/motors.h"
#include "runtime/drivers/unitree/wire.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fixtures.h"

namespace landfall::fuzz {
namespace {

namespace serial = drivers::serial;
using Texts = std::vector<std::string>;

template <serial::Framing (*Framing)(), uint8_t Instruction>
Texts ReplySeeds() {
  const serial::Bytes packet =
      Framing().request(1, Instruction, serial::Bytes{0, 255, 255, 253, 8});
  return {{packet.begin(), packet.end()}};
}

template <serial::Framing (*Framing)()>
bool AcceptsReplies(std::string_view input) {
  serial::Bytes received(input.begin(), input.end());
  int replies = 0;
  while (Framing().take_reply(received)) ++replies;
  CHECK_LT(received.size(), 80U) << "noise piles up";
  return replies > 0;
}

Texts RemoteSeeds() { return {"UQ" + std::string(38, '?')}; }

bool AcceptsRemote(std::string_view input) {
  std::array<uint8_t, 40> bytes{};
  if (input.size() != bytes.size()) return false;
  std::ranges::copy(input, bytes.begin());
  const auto remote = drivers::unitree::ReadRemote(bytes);
  if (!remote) return false;
  for (const float stick : remote->sticks) CHECK_LE(std::abs(stick), 1);
  return true;
}

Texts SwitcherSeeds() { return {R"({"form": "0", "name": "normal"})"}; }

bool AcceptsSwitcher(std::string_view input) {
  return drivers::unitree::ControllerIn(input).has_value();
}

Texts CalibrationSeeds() {
  return {
      R"({"a": {"id": 1, "drive_mode": 0, "homing_offset": -9, "range_min": 8, "range_max": 90}})"};
}

bool AcceptsCalibration(std::string_view input) try {
  for (const serial::Calibration& servo : serial::ParseCalibration("fuzzed.json", input))
    CHECK_LT(servo.range_min, servo.range_max);
  return true;
} catch (const drive::BadInput&) {
  return false;
}

Texts StatedRobotSeeds() {
  std::string text;
  for (const char* row : {"period_s", "floating_base", "mode", "kp", "kd", "lower_limit",
                          "upper_limit", "speed_limit", "torque_limit", "lookahead_s",
                          "acceleration_limit", "jerk_limit", "gravity_compensation"})
    text.append("# ").append(row).append(",1,1\n");
  return {text + "# limits_are_guessed,0\ntime_s,a,target.b\n0,0,0\n"};
}

bool AcceptsStatedRobot(std::string_view input) try {
  static const TempFolder kFolder;
  return !drivers::Source(kFolder.Write("moves.csv", input)).joints.empty();
} catch (const drive::BadInput&) {
  return false;
}

Texts DescriptionSeeds() { return {R"({"format": 2, "base_body": "pelvis"})"}; }

// An export's policy.json, as the driver of the G1 reads it.
bool AcceptsDescription(std::string_view input) try {
  static const TempFolder kFolder;
  kFolder.Write("policy.json", input);
  drivers::unitree::CheckG1Imu(kFolder / "", "pelvis");
  return true;
} catch (const drive::BadInput&) {
  return false;
}

}  // namespace

std::vector<Target> DriverTargets() {
  return {
      {"calibration", CalibrationSeeds, AcceptsCalibration},
      {"description", DescriptionSeeds, AcceptsDescription},
      {"dynamixel", ReplySeeds<serial::DynamixelFraming, 0x55>,
       AcceptsReplies<serial::DynamixelFraming>},
      {"feetech", ReplySeeds<serial::FeetechFraming, 0>, AcceptsReplies<serial::FeetechFraming>},
      {"remote", RemoteSeeds, AcceptsRemote},
      {"stated_robot", StatedRobotSeeds, AcceptsStatedRobot},
      {"switcher", SwitcherSeeds, AcceptsSwitcher}};
}

}  // namespace landfall::fuzz
