#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "runtime/drivers/base/connection.h"
#include "runtime/drivers/base/guard.h"

namespace landfall::drivers {

// A shipped driver. Its thread talks to the robot at the robot's own rate, and stops the robot for
// good at an alarm or a gap. The methods are those of landfall/driver.h, for one other thread.
class ServoLoop {
 public:
  // Throws drive::BadInput, as Prepare does.
  ServoLoop(const Protocol& protocol, std::span<const char* const> options);
  ~ServoLoop();

  [[nodiscard]] const Source& source() const { return connection_.source; }
  [[nodiscard]] const LandfallAlarm& alarm() const { return seen_.alarm; }

  void Prepare();
  void Receive();
  bool Read(std::string_view signal, std::span<float> values, double& age_s) const;
  // Returns false unless Prepare has succeeded.
  bool Write(std::span<const LandfallMotorCommand> commands);

 private:
  struct FromRobot {
    Readings readings;
    Alarm alarm{};
  };
  struct ToRobot {
    std::vector<LandfallMotorCommand> commands;
    double written_at_s = kNever;
  };

  void Start();
  void Cycle();
  void WatchForGaps(double now_s);
  [[nodiscard]] bool is_in(Shared::State state) const;

  Connection connection_;
  Link& link_;
  std::optional<Guard> guard_;
  std::optional<Servos> servos_;

  // These are the servo thread's.
  Alarm alarm_{};
  ToRobot followed_;
  double cycled_at_s_ = kNever;
  bool is_guard_sending_ = false;

  // The mutex guards the two members that pass between the threads.
  std::mutex mutex_;
  FromRobot newest_;
  ToRobot written_;

  // The caller's copy, as of its last Receive.
  FromRobot seen_;
  std::jthread thread_;
};

}  // namespace landfall::drivers
