#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/drive/realtime.h"
#include "runtime/drive/timing.h"

namespace landfall::drive {

struct Options {
  // An export or a trajectory.
  std::string source;
  std::string driver;
  std::vector<std::string> driver_options;
  std::string log;
  // If empty, the driver supplies it.
  std::vector<float> command;
  // After the soft start. 0 is the trajectory's or the driver's length, or else no end.
  double seconds = 0;
  float limit_scale = 1;
  float soft_start_s = -1;
  bool dry_run = false;
  bool allow_unverified = false;
  // For SCHED_FIFO; 0 leaves the scheduler alone. A priority that is given must be granted.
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
  std::vector<std::string> warnings;
  long steps = 0;
  // Cycles that ended after the next was due.
  long overruns = 0;
  long lost_log_rows = 0;
  double period_s = 0;
  // After the soft start and before coming to rest.
  double running_s = 0;
  bool lockstep = false;
  Realtime realtime;
  // A thread is stuck or has crashed, so the process must end without running destructors.
  bool has_lost_thread = false;
  // From one cycle's start to the next; from its start to its end; and in landfall_step.
  Durations periods;
  Durations cycles;
  Durations steps_alone;
};

// Runs the loop until the robot is at rest or stopped, and for a second more. It catches the
// process's signals. Throws BadInput.
Outcome Drive(const Options& options);

}  // namespace landfall::drive
