#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// The geoms around the robot that are the same in every episode, such as the ground or a table.
std::vector<int> FixedSurroundings(const Scenario& scenario, task::Environment& environment);

// The collision shapes with which the safety layer keeps an arm off itself and off the geoms in
// `surroundings`. A gripper's joints are in the default pose. Any other part that has joints
// outside the tool's chain, such as a second arm, is left out, and so is a pair that touches in
// that pose.
std::vector<policy::ArmShape> ArmShapesOf(const sim::World& world,
                                          std::span<const int> surroundings);

}  // namespace landfall::transfer
