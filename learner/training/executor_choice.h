// Settles `device` and `ppo.precision`.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "learner/ppo/executor.h"
#include "proto/checkpoint.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// Fails if the experiment requires a GPU and there is none.
absl::Status CheckDevice(const proto::Experiment& experiment);

// A run that has begun keeps the precision in its `checkpoint`. A GPU is taken only if its
// gradients of this run's networks agree with the CPU's. Warnings start with `log_prefix`.
absl::StatusOr<ppo::Executor> ChooseExecutor(const rollout::TaskSpec& task_spec,
                                             const proto::Checkpoint& checkpoint,
                                             const ppo::ParallelFor& parallel_for,
                                             const std::string& log_prefix);

}  // namespace landfall::learner
