// The checks that keep `train` from overwriting a user's files in a run's folder. They follow the
// rule in common/base/output_file.h. The caller holds the folder's lock.
#pragma once

#include "absl/status/status.h"
#include "common/store/run_folder.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// Checks that a new run may use a folder that has no checkpoints. The folder must be empty, or hold
// only what a run of this bundle leaves when it is interrupted before its first checkpoint.
absl::Status CheckFreeForNewRun(const store::RunFolder& folder, const proto::Bundle& bundle);

// Refuses if resuming would write over the user's work. The files that change as the run trains
// carry no output checksum, so each one is checked against its own format instead.
absl::Status CheckRunIsUnedited(const store::RunFolder& folder, const rollout::TaskSpec& task_spec);

}  // namespace landfall::learner
