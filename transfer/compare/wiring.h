#pragma once

#include <span>
#include <string>
#include <vector>

#include "policy/file/policy.h"
#include "proto/identify.pb.h"
#include "transfer/identify/replay.h"

namespace landfall::transfer {

struct Wiring {
  std::vector<proto::Discrepancy> faults;
  // Of faults that would fit, but that these logs cannot show.
  std::vector<std::string> warnings;
  // Whether the logs themselves are impossible as they stand, so that nothing can be fitted to
  // them.
  bool spoils_logs = false;
};

// Tries every common fault in two ways. One between the log and the policy shows in that its repair
// makes the recomputed actions agree. One between the robot and the log shows in that its repair
// makes the log far more like physics.
Wiring CheckWiring(const policy::Policy& policy, const ReplayModel& replay_model,
                   std::span<const Recording> recordings, const ExecutionOptions& execution);

}  // namespace landfall::transfer
