#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "sim/engine/world.h"
#include "transfer/eval/surroundings.h"

namespace landfall::transfer {

// The collision shapes with which the safety layer keeps an arm off itself and off the `obstacles`,
// each of which is grown by its play. A gripper's joints are in the default pose. Any other part
// that has joints outside the tool's chain, such as a second arm, is left out, and so is a pair
// that touches in that pose.
std::vector<policy::ArmShape> ArmShapesOf(const sim::World& world,
                                          std::span<const Obstacle> obstacles);

}  // namespace landfall::transfer
