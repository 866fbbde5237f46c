#pragma once

#include <mujoco/mujoco.h>

#include "absl/status/status.h"

namespace landfall::sim {

// Rewrites the model's contact masks so that no two geoms of the tree at `root` collide. Every
// other pair collides if and only if it did before.
absl::Status StopSelfCollision(int root, mjModel& model);

}  // namespace landfall::sim
