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

// Builds a replay model whose priors are far wider than the trained ranges. The commonest gaps are
// among the unknowns, even if the run did not randomize them. `task` is the run's own task, or that
// task with an overlay. What the overlay has determined is held at its nominal value.
absl::StatusOr<ReplayModel> ReplayModelOfRun(const Subject& subject, const task::Task& task);

// The length of a window in s. It is short enough for a legged robot's replay to stay near its log.
double WindowOf(const ReplayModel& replay_model);

// Fits the unknowns. While the simulated feet grip, the error has no gradient towards a floor on
// which they slip. So a legged robot is fitted again, from a friction below any in training, and
// the second fit is used if it is clearly better.
absl::StatusOr<Fit> FitRun(const ReplayModel& replay_model, const Evidence& evidence,
                           const ExecutionOptions& execution);

// In the result, `determined` says that the logs give a reason to move the range, and `range` is
// the range to train with.
proto::Estimate EstimateForRun(const ReplayModel& replay_model, const Fit& fit, size_t unknown);

}  // namespace landfall::transfer
