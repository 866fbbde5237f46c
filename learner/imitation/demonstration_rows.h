#pragma once

#include <cstdint>

#include "common/base/random.h"
#include "learner/ppo/batch.h"
#include "learner/ppo/options.h"
#include "policy/network/network.h"
#include "task/compile/demonstrations.h"

namespace landfall::learner {

// Adds at least `rows` random rows of the demonstrations to a batch. For a recurrent actor they are
// sequences as long as the batch's. Each starts with the memory that `actor`, which is needed only
// then, has after the steps before it.
void AddDemonstrations(const task::Demonstrations& demonstrations, const ppo::Shapes& shapes,
                       const policy::Network* actor, int64_t rows, Random random,
                       ppo::Batch& batch);

}  // namespace landfall::learner
