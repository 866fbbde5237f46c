// The driver `dynamixel`, for X series servos such as those of the LEAP hand.
#include <array>
#include <utility>

#include "runtime/drive/error.h"
#include "runtime/drivers/serial/servo_link.h"

namespace landfall::drivers {
namespace {

using serial::Register;

constexpr Register kDriveMode = {10, 1};
constexpr Register kOperatingMode = {11, 1};
constexpr Register kHomingOffset = {20, 4};
constexpr Register kBusWatchdog = {98, 1};
// In units of 20 ms. It is longer than the guard takes to step in.
constexpr int kWatchdogUnits = 10;
constexpr double kLongestTimeoutMs = 150;
// The modes for position, for position over several turns, and for position with a current limit.
constexpr uint32_t kFirstPositionMode = 3;
constexpr uint32_t kLastPositionMode = 5;

// A servo forgets these when its power is cut, so options can set them, in its own units.
constexpr std::array<std::pair<const char*, Register>, 3> kSettings = {
    {{"d_gain", {80, 2}}, {"p_gain", {84, 2}}, {"goal_current", {102, 2}}}};
constexpr int kLargestSetting = 16383;

int PositionIn(std::span<const uint8_t> state) {
  return static_cast<int32_t>(serial::Unsigned(state.first(4)));
}

class DynamixelLink : public serial::ServoLink {
 public:
  DynamixelLink(const Options& options, Source& source, Role role)
      : ServoLink({.framing = serial::DynamixelFraming(),
                   .torque_on = {64, 1},
                   .goal = {116, 4},
                   .state = {132, 15},
                   .position_in = PositionIn,
                   .temperature_offset = 146 - 132,
                   .hottest_celsius = 65,
                   .error_bits = "80 is a hardware alert, which lasts until the servo is restarted",
                   .host_inverts = false},
                  options, source, role) {
    if (options.Number("timeout_ms", 0, 10, 500) > kLongestTimeoutMs)
      throw drive::BadInput(
          "--option timeout_ms must be at most 150, for the servos' own watchdog");
    for (const auto& [key, place] : kSettings) {
      if (options.Find(key))
        settings_.emplace_back(place, options.Integer(key, 0, 0, kLargestSetting));
    }
    if (role == Role::kGuard) return;
    const std::vector<uint32_t> offsets = ReadSetting(kHomingOffset);
    const std::vector<uint32_t> directions = ReadSetting(kDriveMode);
    for (size_t i = 0; i < servos().size(); ++i) {
      const serial::Calibration& file = servos()[i].calibration;
      ExpectCalibrated(i, "homing_offset", static_cast<int32_t>(offsets[i]), file.homing_offset);
      ExpectCalibrated(i, "drive_mode", static_cast<int>(directions[i] & 1), file.drive_mode);
    }
  }

 private:
  void PrepareServos() override {
    const std::vector<uint32_t> modes = ReadSetting(kOperatingMode);
    for (size_t i = 0; i < modes.size(); ++i) {
      if (modes[i] < kFirstPositionMode || modes[i] > kLastPositionMode)
        throw drive::BadInput("the servo of " + servos()[i].calibration.joint +
                              " has the operating mode " + std::to_string(modes[i]) +
                              ", and must have 3, 4 or 5, which take positions");
    }
    // A watchdog that has tripped refuses goals until it is cleared.
    bus().WriteAll(kBusWatchdog, 0);
    for (const auto& [place, value] : settings_) bus().WriteAll(place, value);
  }

  // The next program may not know of the watchdog.
  void Leave() override { bus().WriteAll(kBusWatchdog, 0); }

  void PowerOn() override {
    ServoLink::PowerOn();
    bus().WriteAll(kBusWatchdog, kWatchdogUnits);
  }

  std::vector<std::pair<Register, int>> settings_;
};

std::unique_ptr<Link> Connect(const Options& options, Source& source, Role role) {
  return std::make_unique<DynamixelLink>(options, source, role);
}

}  // namespace

Protocol DriverProtocol() {
  std::vector<std::string_view> keys = serial::ServoLink::OptionKeys();
  for (const auto& [key, place] : kSettings) keys.emplace_back(key);
  return {keys, Connect};
}

}  // namespace landfall::drivers
