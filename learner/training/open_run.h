#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// Fails if the experiment asks for a device that is not here. Otherwise tells whether to use CUDA.
absl::StatusOr<bool> ChooseCuda(const proto::Experiment& experiment);

// The checkpoint before the first update. With `warm_start`, it has that one's networks and
// normaliser, but a new optimiser and curriculum.
absl::StatusOr<proto::Checkpoint> FirstCheckpoint(const rollout::TaskSpec& task_spec,
                                                  const proto::Checkpoint* warm_start = nullptr);

// Whether a run of this experiment could have written it. The agent checks its own state.
bool CheckpointFits(const rollout::TaskSpec& task_spec, const proto::Checkpoint& checkpoint);

// The fields of a summary that training does not change.
proto::Summary FirstSummary(const proto::Experiment& experiment);

// Refuses to go on as `wanted` from a run begun as `stored`, unless only the budget and the
// name differ, and the run has not passed the budget.
absl::Status CheckResumable(const proto::Bundle& stored, const proto::Bundle& wanted,
                            int64_t updates_done);

}  // namespace landfall::learner
