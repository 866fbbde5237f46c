#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// The checkpoint before the first update. With `warm_start`, it has that checkpoint's networks and
// normaliser, but a new optimiser and curriculum.
absl::StatusOr<proto::Checkpoint> FirstCheckpoint(const rollout::TaskSpec& task_spec,
                                                  const proto::Checkpoint* warm_start = nullptr);

// Whether a run of this experiment could have written `checkpoint`. The learner state within it is
// checked by Agent::Load instead.
bool CheckpointFits(const rollout::TaskSpec& task_spec, const proto::Checkpoint& checkpoint);

// The fields of a summary that training does not change.
proto::Summary FirstSummary(const proto::Experiment& experiment);

// Checks that a run begun as `stored` may resume as `wanted`: only the budget and the name may
// differ, and the run must not have exceeded the new budget.
absl::Status CheckResumable(const proto::Bundle& stored, const proto::Bundle& wanted,
                            int64_t updates_done);

}  // namespace landfall::learner
