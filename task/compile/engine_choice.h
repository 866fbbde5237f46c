#pragma once

#include "absl/status/status.h"
#include "task/compile/task.h"

namespace landfall::task {

// Sets the task's `engine` and `engine_reason` from `physics.engine`. Call it once all terms are
// bound. The choice follows from the task alone, so every worker makes the same one.
absl::Status ChooseEngine(Task& task);

// Fails, and names the feature, unless the lanes engine can simulate the task.
absl::Status RequireLanes(const Task& task);

}  // namespace landfall::task
