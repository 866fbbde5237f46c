// An experiment's networks and settings, as PPO takes them.
#pragma once

#include "learner/ppo/options.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// The networks with the actor that is exported.
ppo::Shapes ShapesOf(const rollout::TaskSpec& task_spec);
// The networks with the teacher as the actor. It reads all that the critic does, and has no memory.
ppo::Shapes TeachersShapes(const rollout::TaskSpec& task_spec);
ppo::Options OptionsOf(const proto::Experiment& experiment);

// About how much memory a learner with this many threads needs to train the networks, beside the
// batch.
size_t NetworkBytes(const rollout::TaskSpec& task_spec, int threads);

}  // namespace landfall::learner
