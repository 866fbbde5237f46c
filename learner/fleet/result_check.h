#pragma once

#include "absl/status/status.h"
#include "learner/fleet/rounds.h"
#include "proto/unit.pb.h"
#include "task/rollout/blueprint.h"

namespace landfall::learner {

// Whether `result` could be the result of unit `key`: the right sizes, finite numbers, and episodes
// that agree with the steps' outcomes. The rest of the learner relies on it.
absl::Status CheckResult(const rollout::Blueprint& blueprint, UnitKey key,
                         const proto::UnitResult& result);

// Likewise for the episodes of `unit`.
absl::Status CheckEvaluation(const rollout::Blueprint& blueprint, const proto::EvaluationUnit& unit,
                             const proto::UnitResult& result);

}  // namespace landfall::learner
