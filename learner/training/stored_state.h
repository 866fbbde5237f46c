// PPO's state as checkpoints hold it.
#pragma once

#include "absl/status/statusor.h"
#include "learner/ppo/state.h"
#include "proto/checkpoint.pb.h"

namespace landfall::learner {

proto::LearnerState StoreState(const ppo::Shapes& shapes, const ppo::State& state);

// Refuses tensors of other names or shapes.
absl::StatusOr<ppo::State> LoadState(const ppo::Shapes& shapes, const proto::LearnerState& stored);

// The same with a fresh optimiser, and the critic may have read other signals.
absl::StatusOr<ppo::State> WarmState(const ppo::Shapes& shapes, const ppo::Options& options,
                                     proto::LearnerState stored);

}  // namespace landfall::learner
