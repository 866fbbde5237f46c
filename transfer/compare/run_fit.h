// Fitting a trained run's own randomizers to logs of its policy.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/eval/scenario.h"
#include "transfer/identify/fit.h"

namespace landfall::transfer {

struct LogOptions {
  SubjectOptions subject;
  std::vector<std::string> logs;
  // A rig whose `rig.columns` describe logs that the runtime did not write.
  std::string rig;
};

absl::StatusOr<std::vector<Recording>> ReadRunLogs(const LogOptions& options,
                                                   const task::Task& task,
                                                   std::vector<std::string>& warnings);

// Each unknown has a prior far wider than the range that it was trained with. The commonest gaps
// are among them even if the run left them out. `task` is the run's own, or that with an overlay,
// which holds what it has determined at its nominal value.
absl::StatusOr<ReplayModel> ReplayModelOfRun(const Subject& subject, const task::Task& task);

// Short enough for a walker's replay to stay near its log.
double WindowOf(const ReplayModel& replay_model);

// A replay whose feet grip has no slope towards a floor on which they slip. So a walker is fitted
// again from a friction below any in training, and the better fit counts.
absl::StatusOr<Fit> FitRun(const ReplayModel& replay_model, const Evidence& evidence,
                           const ExecutionOptions& execution);

// `determined` says that the logs give a reason to move the range, and `range` where to.
proto::Estimate EstimateForRun(const ReplayModel& replay_model, const Fit& fit, size_t unknown);

}  // namespace landfall::transfer
