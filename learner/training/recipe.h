// An experiment's networks and settings, as PPO takes them.
#pragma once

#include "learner/ppo/options.h"
#include "task/rollout/blueprint.h"

namespace landfall::learner {

// With the actor that is exported.
ppo::Shapes ShapesOf(const rollout::Blueprint& blueprint);
// With an actor that reads all that the critic does, and has no memory.
ppo::Shapes TeachersShapes(const rollout::Blueprint& blueprint);
ppo::Options OptionsOf(const proto::Experiment& experiment);

}  // namespace landfall::learner
