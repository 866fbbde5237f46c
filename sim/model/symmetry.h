#pragma once

#include <mujoco/mujoco.h>

#include "absl/status/statusor.h"
#include "common/base/mirror.h"
#include "proto/experiment.pb.h"
#include "sim/model/robot.h"

namespace landfall::sim {

// A robot's reflection in the plane of its base's x and z axes.
struct Symmetry {
  // How the reflection maps the driven joints' velocities, and their offsets from the default pose.
  Mirror joints;
  Mirror feet;
};

// The pairs follow from the names in `robot.mirror`, and the signs from the joints' axes. Refuses a
// robot that is not its own mirror image in the default pose.
absl::StatusOr<Symmetry> FindSymmetry(const proto::Value& swaps, const mjModel& model,
                                      const Robot& robot);

}  // namespace landfall::sim
