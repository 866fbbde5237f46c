#pragma once

#include <atomic>
#include <string>
#include <vector>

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
  // For SCHED_FIFO; 0 leaves the scheduler alone.
  int priority = 0;
};

struct Outcome {
  // "finished", "interrupted", "driver", or the safety layer's reason.
  std::string ending;
  std::string message;
  long steps = 0;
  // Cycles that ended after the next was due.
  long overruns = 0;
  long lost_log_rows = 0;
  double period_s = 0;
  // After the soft start and before the stop.
  double running_s = 0;
  bool lockstep = false;
  // From one cycle's start to the next; from its start to its end; and in landfall_step.
  Durations periods;
  Durations cycles;
  Durations steps_alone;
};

// Runs the loop to its end, and then a second of stopping. Throws BadInput.
Outcome Drive(const Options& options, const std::atomic<bool>& interrupted);

}  // namespace landfall::drive
