#pragma once

#include "absl/status/status.h"
#include "common/rollout/blueprint.h"
#include "learner/fleet/rounds.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// Whether `result` could be the result of unit `key`: the right sizes, finite numbers, and episodes
// that agree with the steps' outcomes. The rest of the learner relies on it.
absl::Status CheckResult(const rollout::Blueprint& blueprint, UnitKey key,
                         const proto::TrainingResult& result);

}  // namespace landfall::learner
