#pragma once

#include <memory>

#include "task/compile/task.h"

namespace landfall::rollout {

// The samples that this thread simulates in a second, in the engine that trains, with the random
// actions of an untrained policy. It measures for about a quarter of a second.
double SamplesPerSecond(const std::shared_ptr<const task::Task>& task);

}  // namespace landfall::rollout
