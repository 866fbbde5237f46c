#pragma once

#include "learner/ppo/state.h"
#include "policy/network/network.h"

namespace landfall::learner {

// The actor with its normaliser, as workers and robots run it.
policy::NetworkWeights ActorWeights(const ppo::Shapes& shapes, const ppo::State& state);

}  // namespace landfall::learner
