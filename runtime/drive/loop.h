#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/drive/realtime.h"
#include "runtime/drive/timing.h"

namespace landfall::drive {

struct Options {
  // The path of an export or of a trajectory.
  std::string source;
  std::string driver;
  std::vector<std::string> driver_options;
  std::string log;
  // A fixed command for the policy. If it is empty, the driver supplies the command.
  std::vector<float> command;
  // "keyboard", "gamepad" or a joystick's device, which steers from `command` on. It may be empty.
  std::string steer;
  // The same for the device with which an operator takes over from the policy.
  std::string correct;
  // The names and sizes of further signals of the driver, which are only logged.
  std::vector<std::pair<std::string, int>> recorded;
  // How long to run after the soft start. 0 means the trajectory's duration, or the driver's
  // `episode_s`, or without either no limit.
  double seconds = 0;
  float limit_scale = 1;
  float soft_start_s = -1;
  bool dry_run = false;
  bool allow_unverified = false;
  // The SCHED_FIFO priority; 0 leaves the scheduler alone. If a priority is set here and the system
  // refuses it, the drive does not start.
  std::optional<int> priority;
};

// How a drive ended.
enum class Ending : uint8_t {
  // The drive has not ended yet.
  kNone,
  // It ran for its full length.
  kFinished,
  // Ctrl-C or another signal ended it.
  kInterrupted,
  // A call into the driver failed, threw or blocked.
  kDriverFault,
  // A thread crashed or called exit(), or the loop threw an exception.
  kCrashed,
  // A rule of the safety layer stopped the robot or brought it to rest.
  kSafetyRule,
};

struct Outcome {
  [[nodiscard]] bool ended_well() const {
    return ending == Ending::kFinished || ending == Ending::kInterrupted;
  }
  // The name of the ending in the summary and in the JSON field `ending` (docs/runtime.md).
  [[nodiscard]] std::string EndingName() const;

  Ending ending = Ending::kNone;
  // For Ending::kSafetyRule, the name that landfall_stop_reason gave. Otherwise empty.
  std::string safety_rule;
  std::string message;
  // How the operator marked the trial, or "".
  std::string mark;
  std::vector<std::string> warnings;
  long steps = 0;
  // The number of cycles that ended after the next one was due.
  long overruns = 0;
  long lost_log_rows = 0;
  double period_s = 0;
  // The time between the end of the soft start and coming to rest.
  double running_s = 0;
  bool lockstep = false;
  Realtime realtime;
  // A thread is stuck or has crashed, so the process must end without running destructors.
  bool has_lost_thread = false;
  // The times from one cycle's start to the next cycle's start.
  Durations periods;
  // The times from a cycle's start to its end.
  Durations cycles;
  // The times spent in landfall_step.
  Durations step_calls;
};

// Runs the control loop until the robot is at rest or stopped, and then sends the stop commands for
// one more second. It installs handlers for the process's signals. Throws BadInput.
Outcome Drive(const Options& options);

}  // namespace landfall::drive
