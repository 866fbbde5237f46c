#pragma once

#include "policy/file/deployment.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// Fills in the parts of `spec` that follow from a floating-base robot's default pose: which way is
// up for its IMU, whether it has to balance, and if not, how it sways and crouches on its feet.
void AddPosture(const task::Task& task, policy::SafetySpec& spec);

}  // namespace landfall::transfer
