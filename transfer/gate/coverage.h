#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/compile/task.h"

namespace landfall::transfer {

// What a task's conditions vary, and what they do not.

// The least and the greatest delay of a message in ms, by channel name. It covers the action, and
// each of the actor's inputs that can be delayed.
std::map<std::string, proto::Range> LatenciesMs(const task::Task& task,
                                                const proto::Conditions& conditions);

// How many randomizers of the robot or its world draw from more than one value.
int VariedQuantities(const task::Task& task, const proto::Conditions& conditions);

// Describes each of the usual gaps between a model and a robot that no randomizer covers.
std::vector<std::string> NotRandomized(const task::Task& task, const proto::Conditions& conditions);

}  // namespace landfall::transfer
