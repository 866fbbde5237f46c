// Checkpoints of release 0.1, which have no `state_layout`, in terms of today's task.
#pragma once

#include "proto/checkpoint.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::rollout {

// The policies take the model's tightest torque limits. Where `draws` was twice its size, the
// networks lose the inputs of the second half, which carried nothing. What does not fit `task_spec`
// in any other way is left as it is, for the caller to refuse.
void MigrateCheckpoint(const TaskSpec& task_spec, proto::Checkpoint& checkpoint);

// The same for one of its policies.
void MigratePolicy(const TaskSpec& task_spec, proto::PolicyVersion& version);

}  // namespace landfall::rollout
