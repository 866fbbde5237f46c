#pragma once

#include <span>
#include <string>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"

namespace landfall::runtime {

// Checks a policy against the robot's declaration, and narrows the limits of `joints` to the
// robot's. `order[i]` is the index in `joints` of the robot's joint i, and `floats` says whether
// the policy is for a floating base. Returns false, with the reason in `error`, if the policy was
// trained for another kind of robot.
bool ApplyDeclaration(const LandfallDeclaration& robot, std::span<const size_t> order, bool floats,
                      std::vector<policy::JointSpec>& joints, std::string& error);

}  // namespace landfall::runtime
