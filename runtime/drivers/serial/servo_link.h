#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/drivers/base/difference.h"
#include "runtime/drivers/base/link.h"
#include "runtime/drivers/serial/bus.h"
#include "runtime/drivers/serial/calibration.h"

namespace landfall::drivers::serial {

// What the makers' position servos have in common. Their gains are their own, so only a command's
// position is sent, and a stop holds it.
class ServoLink : public Link {
 public:
  // One maker's control table.
  struct Table {
    Framing framing;
    Register torque_on;
    Register goal;
    // What is read in every cycle, and where in it the position and the temperature are.
    Register state;
    int (*position_in)(std::span<const uint8_t> state);
    int temperature_offset;
    int hottest_celsius;
    // What the bits of a reply's error byte mean.
    const char* error_bits;
    // Whether the host has to apply a calibration's `drive_mode`, because the servo does not.
    bool host_inverts;
  };

  static std::vector<std::string_view> OptionKeys() {
    return {"port", "calibration", "baud", "zero", "rate_hz"};
  }

  [[nodiscard]] double period_s() const override { return period_s_; }
  [[nodiscard]] std::string SilenceHint() const override;
  void Receive(Alarm& alarm) override;
  void Send(std::span<const LandfallMotorCommand> commands) override;
  void SendStop(std::span<const LandfallMotorCommand> commands) override;
  void Prepare() final;

 protected:
  struct Servo {
    [[nodiscard]] double CountsAt(float position) const {
      return zero_counts + position / rad_per_count;
    }
    [[nodiscard]] float PositionAt(int counts) const {
      return static_cast<float>((counts - zero_counts) * rad_per_count);
    }

    Calibration calibration;
    double zero_counts = 0;
    // Negative if the joint turns against the counts.
    double rad_per_count = 0;
    double heard_at_s = kNever;
    Difference difference;
    int hot_readings = 0;
    // Where it stood when it reported heat or a fault. A stop holds it there, since it may be
    // straining against something on the way to its last goal.
    std::optional<float> relieved_at;
  };

  ServoLink(const Table& table, const Options& options, Source& source, Role role);

  // Reads a register of each servo. Throws drive::BadInput if one does not answer.
  std::vector<uint32_t> ReadSetting(Register place);
  // Refuses a servo whose setting is not the one in the calibration file.
  void ExpectCalibrated(size_t index, const char* setting, int stored, int expected) const;
  // The part of Prepare that is the maker's own.
  virtual void PrepareServos() = 0;
  // Follows the first goals, which are where the joints already are.
  virtual void PowerOn() { bus_.WriteAll(table_.torque_on, 1); }

  [[nodiscard]] const std::vector<Servo>& servos() const { return servos_; }
  Bus& bus() { return bus_; }

 private:
  static std::vector<Servo> Bind(const Table& table, const Options& options, Source& source);
  [[nodiscard]] std::string NameOf(size_t index) const;
  void WatchHealth(size_t index, const Reply& reply, Alarm& alarm);
  void ConfirmPower(Alarm& alarm);

  const Table table_;
  const double period_s_;
  std::vector<Servo> servos_;
  Bus bus_;
  std::vector<int> goals_;
  // The guard finds the servos on.
  bool is_on_;
  bool must_confirm_power_ = false;
};

}  // namespace landfall::drivers::serial
