#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "common/rollout/actor.h"
#include "common/rollout/environment_batch.h"
#include "proto/unit.pb.h"

namespace landfall::rollout {

// Runs an evaluation unit and returns its episodes in order. An episode depends on the seed and
// its number, not on the unit that it is in, and never repeats one of training.
absl::StatusOr<std::vector<proto::EpisodeRecord>> RunEvaluationUnit(
    const Actor& actor, const proto::EvaluationUnit& unit, EnvironmentBatch& batch);

}  // namespace landfall::rollout
