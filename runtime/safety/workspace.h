// Where an arm's tool may be, and where it can get to.
#pragma once

#include <span>

#include "policy/file/deployment.h"

namespace landfall::runtime {

// How far a point is outside the workspace's box, along the axis on which it is farthest.
struct Excess {
  float distance = 0;
  size_t axis = 0;
};
Excess OutsideWorkspace(const policy::SafetySpec& spec, const policy::Vector& point);

// Whether the tool has a pose, x y z and perhaps w x y z, at some joint positions that are no
// farther than `offset` from the default pose. `positions` is scratch space, by joint. It allocates
// nothing, and takes at most 500 steps of inverse kinematics.
bool IsReachable(const policy::ControllerSpec& controller, float offset,
                 std::span<const float> pose, std::span<float> positions);

}  // namespace landfall::runtime
