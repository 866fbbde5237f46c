#pragma once

#include "absl/status/status.h"
#include "learner/fleet/rounds.h"
#include "proto/unit.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// Whether `trajectory` has the sizes of that shard's samples in one round, and only finite numbers.
absl::Status CheckTrajectory(const rollout::TaskSpec& task_spec, int shard,
                             const proto::Trajectory& trajectory);

// Whether `result` could be the result of unit `key`: the right sizes, finite numbers, and episodes
// that agree with the steps' outcomes. The rest of the learner relies on it.
absl::Status CheckResult(const rollout::TaskSpec& task_spec, UnitKey key,
                         const proto::UnitResult& result);

// Whether `result` has one well-formed record for each episode of `unit`, in order.
absl::Status CheckEvaluation(const rollout::TaskSpec& task_spec, const proto::EvaluationUnit& unit,
                             const proto::UnitResult& result);

}  // namespace landfall::learner
