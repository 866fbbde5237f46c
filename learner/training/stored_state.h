// PPO's state as checkpoints hold it.
#pragma once

#include "absl/status/statusor.h"
#include "learner/ppo/state.h"
#include "proto/checkpoint.pb.h"

namespace landfall::learner {

proto::LearnerState StoreState(const ppo::Shapes& shapes, const ppo::State& state);

// Restores a stored state. It fails if a tensor has another name or shape.
absl::StatusOr<ppo::State> LoadState(const ppo::Shapes& shapes, const proto::LearnerState& stored);

// As LoadState, for a warm start: the optimiser is fresh, and the stored critic may have read other
// signals.
absl::StatusOr<ppo::State> WarmState(const ppo::Shapes& shapes, const ppo::Options& options,
                                     proto::LearnerState stored);

}  // namespace landfall::learner
