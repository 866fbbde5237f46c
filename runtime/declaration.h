#pragma once

#include <span>
#include <string>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"

namespace landfall::runtime {

// Holds a policy to what a robot declares, and narrows the limits of `joints` to the robot's.
// `order` has the index in `joints` of each of the robot's. Returns false, with the reason in
// `error`, if the policy was trained for another kind of robot.
bool ApplyDeclaration(const LandfallDeclaration& robot, std::span<const size_t> order, bool floats,
                      std::vector<policy::JointSpec>& joints, std::string& error);

}  // namespace landfall::runtime
