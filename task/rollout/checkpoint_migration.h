// Converts checkpoints of release 0.1, which have no `state_layout`, to fit the current task.
#pragma once

#include "proto/checkpoint.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::rollout {

// Gives the policies the model's tightest torque limits. Release 0.1 made the observation `draws`
// twice as large as it should be, so this removes the networks' inputs for its second half, which
// carried nothing. Anything that differs from `task_spec` in another way is left as it is, for the
// caller to refuse.
void MigrateCheckpoint(const TaskSpec& task_spec, proto::Checkpoint& checkpoint);

// Converts one policy of such a checkpoint in the same way.
void MigratePolicy(const TaskSpec& task_spec, proto::PolicyVersion& version);

}  // namespace landfall::rollout
