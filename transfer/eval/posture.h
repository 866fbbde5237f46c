#pragma once

#include "policy/file/deployment.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// Sets what follows from a floating robot's default pose: which way is up for its IMU, whether it
// balances, and otherwise how it sways and crouches on its feet.
void AddPosture(const task::Task& task, policy::SafetySpec& spec);

}  // namespace landfall::transfer
