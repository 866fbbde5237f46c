#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/compile/task.h"

namespace landfall::transfer {

// What a task's conditions vary, and what they do not.

// By channel, for the action and the signals that the actor reads late: the least and the greatest
// delay of a message, in ms.
std::map<std::string, proto::Range> LatenciesMs(const task::Task& task,
                                                const proto::Conditions& conditions);

// How many randomizers of the robot or its world draw from more than one value.
int VariedQuantities(const task::Task& task, const proto::Conditions& conditions);

// The usual gaps between a model and a robot that no randomizer varies, in words.
std::vector<std::string> NotRandomized(const task::Task& task, const proto::Conditions& conditions);

}  // namespace landfall::transfer
