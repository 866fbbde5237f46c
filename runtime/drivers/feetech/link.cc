// The driver `feetech`, for STS servos such as those of the SO-101.
#include "runtime/drive/error.h"
#include "runtime/drivers/serial/servo_link.h"

namespace landfall::drivers {
namespace {

using serial::Register;

constexpr Register kLowestPosition = {9, 2};
constexpr Register kHighestPosition = {11, 2};
constexpr Register kHomingOffset = {31, 2};
constexpr Register kMode = {33, 1};

// Signed registers have a sign and a magnitude, and not two's complement.
int Signed(uint32_t value, int sign_bit) {
  const auto magnitude = static_cast<int>(value & ((1U << sign_bit) - 1));
  return (value >> sign_bit & 1) != 0 ? -magnitude : magnitude;
}

int PositionIn(std::span<const uint8_t> state) {
  return Signed(serial::Unsigned(state.first(2)), 15);
}

class FeetechLink : public serial::ServoLink {
 public:
  FeetechLink(const Options& options, Source& source, Role role)
      : ServoLink({.framing = serial::FeetechFraming(),
                   .torque_on = {40, 1},
                   .goal = {42, 2},
                   .state = {56, 8},
                   .position_in = PositionIn,
                   .temperature_offset = 63 - 56,
                   .hottest_celsius = 65,
                   .error_bits = "01 is voltage, 02 angle, 04 heat, 08 current and 20 overload",
                   .host_inverts = true},
                  options, source, role) {
    if (role == Role::kGuard) return;
    const std::vector<uint32_t> offsets = ReadSetting(kHomingOffset);
    const std::vector<uint32_t> lowest = ReadSetting(kLowestPosition);
    const std::vector<uint32_t> highest = ReadSetting(kHighestPosition);
    for (size_t i = 0; i < servos().size(); ++i) {
      const serial::Calibration& file = servos()[i].calibration;
      ExpectCalibrated(i, "homing_offset", Signed(offsets[i], 11), file.homing_offset);
      ExpectCalibrated(i, "range_min", static_cast<int>(lowest[i]), file.range_min);
      ExpectCalibrated(i, "range_max", static_cast<int>(highest[i]), file.range_max);
    }
  }

 private:
  void PrepareServos() override {
    const std::vector<uint32_t> modes = ReadSetting(kMode);
    for (size_t i = 0; i < modes.size(); ++i) {
      if (modes[i] != 0)
        throw drive::BadInput("the servo of " + servos()[i].calibration.joint + " is in the mode " +
                              std::to_string(modes[i]) + ", and must be in 0, the position mode");
    }
  }
};

std::unique_ptr<Link> Connect(const Options& options, Source& source, Role role) {
  return std::make_unique<FeetechLink>(options, source, role);
}

}  // namespace

Protocol DriverProtocol() { return {serial::ServoLink::OptionKeys(), Connect}; }

}  // namespace landfall::drivers
