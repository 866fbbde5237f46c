#pragma once

#include <vector>

#include "policy/file/deployment.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// Finds the actor's inputs, other than the command, that change when a goal's position does. Each
// gets a limit somewhat above the greatest length with which it starts an episode.
std::vector<policy::GoalInput> GoalInputsOf(const Scenario& scenario,
                                            task::Environment& environment);

}  // namespace landfall::transfer
