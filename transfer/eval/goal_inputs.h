#pragma once

#include <vector>

#include "policy/file/deployment.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// Whether a command is drawn again during an episode.
bool IsDrawnAgain(const proto::Entry& command);

// Finds the actor's inputs, other than the command, that grow as a goal's position moves far away.
// Each gets a limit somewhat above the greatest length that the task's own goals give it. `spec`
// must have its commands and their limits.
std::vector<policy::GoalInput> GoalInputsOf(const Scenario& scenario,
                                            const policy::SafetySpec& spec,
                                            task::Environment& environment);

}  // namespace landfall::transfer
