#pragma once

#include "common/policy/network.h"
#include "learner/ppo/state.h"

namespace landfall::learner {

// The actor with its normaliser, as workers and robots run it.
policy::NetworkWeights ActorWeights(const ppo::Shapes& shapes, const ppo::State& state);

}  // namespace landfall::learner
