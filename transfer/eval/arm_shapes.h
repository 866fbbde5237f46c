#pragma once

#include <vector>

#include "policy/file/deployment.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// The collision shapes with which the safety layer checks a goal for the tool. Joints outside the
// tool's chain, such as a gripper's, are in the default pose. The scene's objects are left out,
// since episodes move them.
std::vector<policy::ArmShape> ArmShapesOf(const sim::World& world);

}  // namespace landfall::transfer
