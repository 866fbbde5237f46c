#pragma once

#include <span>
#include <string>
#include <vector>

#include "policy/file/policy.h"
#include "proto/identify.pb.h"
#include "transfer/replay/replay.h"

namespace landfall::transfer {

struct Wiring {
  std::vector<proto::Discrepancy> faults;
  // Warnings of faults that would explain the logs, but that these logs cannot show with certainty.
  std::vector<std::string> warnings;
  // Whether a fault makes the logs physically impossible, so that nothing can be fitted to them.
  bool invalidates_logs = false;
};

// Tests for every common wiring fault in two ways. A fault between the log and the policy is found
// if its repair makes the recomputed actions match the logged ones. A fault between the robot and
// the log is found if its repair brings the log far closer to the simulated physics.
Wiring CheckWiring(const policy::Policy& policy, const ReplayModel& replay_model,
                   std::span<const Recording> recordings, const ExecutionOptions& execution);

}  // namespace landfall::transfer
