// Checks on an arm's tool: whether a point is in the workspace, and whether a pose is reachable.
#pragma once

#include <cstdint>
#include <span>

#include "policy/file/deployment.h"

namespace landfall::runtime {

// How far a point is outside the workspace's box, along the axis on which it is farthest.
struct Excess {
  float distance = 0;
  size_t axis = 0;
};
Excess OutsideWorkspace(const policy::SafetySpec& spec, const policy::Vector& point);

enum class Reach : uint8_t { kFree, kColliding, kOutOfReach };

// Whether the tool can reach `pose`, which is x y z and optionally w x y z, with no joint farther
// than `offset` from the default pose, and with `shapes` clear of each other and of the ground.
// `positions` is scratch space with one value for each joint. It allocates nothing, and takes at
// most 500 steps of inverse kinematics.
Reach ReachOf(const policy::ControllerSpec& controller, std::span<const policy::ArmShape> shapes,
              float offset, std::span<const float> pose, std::span<float> positions);

}  // namespace landfall::runtime
