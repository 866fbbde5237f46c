// The rule for outputs (common/base/output_file.h), as `train` applies it to a run's folder. The
// caller holds the folder's lock.
#pragma once

#include "absl/status/status.h"
#include "common/store/run_folder.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// For a folder with no checkpoints. It must be empty, or hold only what a run of this bundle leaves
// when it is cut off before its first checkpoint.
absl::Status CheckFreeForNewRun(const store::RunFolder& folder, const proto::Bundle& bundle);

// Refuses if resuming would write over the user's work. The files that change as the run trains
// carry no checksum of the rule's, so each is judged by its own format.
absl::Status CheckRunIsUnedited(const store::RunFolder& folder, const rollout::TaskSpec& task_spec);

}  // namespace landfall::learner
