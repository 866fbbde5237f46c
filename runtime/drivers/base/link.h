#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "landfall/driver.h"
#include "runtime/drivers/base/options.h"
#include "runtime/drivers/base/source.h"

namespace landfall::drivers {

inline constexpr double kNever = -HUGE_VAL;

// The newest of what a robot has sent, in the source's order of the joints. Times are those of
// arrival, on the monotonic clock.
struct Readings {
  std::vector<float> positions;
  std::vector<float> velocities;
  // Empty if the robot measures none.
  std::vector<float> torques;
  double joints_at_s = kNever;
  std::array<float, 4> quaternion{};
  std::array<float, 3> angular_velocity{};
  double imu_at_s = kNever;
  // Forward, leftward and the yaw rate.
  std::array<float, 3> velocity_command{};
  double command_at_s = kNever;
};

// The gravest alarm so far. An alarm is never lifted.
struct Alarm : LandfallAlarm {
  // `raised_rule` must be a string literal. `format` and `values` are as for printf.
  template <typename... Values>
  void Raise(LandfallAlarmLevel raised_level, const char* raised_rule, const char* format,
             Values... values) {
    if (raised_level <= level) return;
    level = raised_level;
    rule = raised_rule;
    std::snprintf(message, sizeof(message), format, values...);
  }
};

// The guard has a link of its own, which must send nothing until it is asked for the stop.
enum class Role : uint8_t { kDrive, kGuard };

// One maker's protocol. A constructor returns once the robot has been heard, and has sent nothing
// that moves a motor. It and Prepare throw drive::BadInput. One thread at a time uses a link.
class Link {
 public:
  virtual ~Link() = default;

  // The interval between the messages that the robot wants.
  [[nodiscard]] virtual double period_s() const = 0;
  // Updates `readings`, within a few periods.
  virtual void Receive(Alarm& alarm) = 0;
  // What may be the cause, if the readings have ceased.
  [[nodiscard]] virtual std::string SilenceHint() const { return ""; }
  // Makes sure that nobody else commands the robot. A dry run never calls it.
  virtual void Prepare() = 0;
  virtual void Send(std::span<const LandfallMotorCommand> commands) = 0;
  // `commands` damp a floating robot, and brake and hold any other.
  virtual void SendStop(std::span<const LandfallMotorCommand> commands) { Send(commands); }
  // Follows the last stop.
  virtual void Leave() {}

  Readings readings;
};

// What a shipped driver's library consists of.
struct Protocol {
  std::vector<std::string_view> option_keys;
  // It may narrow the limits of the source's joints. `source` outlives the link.
  std::unique_ptr<Link> (*connect)(const Options& options, Source& source, Role role);
};

// Each driver's library defines this.
Protocol DriverProtocol();

}  // namespace landfall::drivers
