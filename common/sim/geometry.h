#pragma once

#include <mujoco/mujoco.h>

namespace landfall::sim {

// The world height of a geom's lowest point, from the poses in `data`. Exact for spheres, capsules,
// cylinders and boxes; other shapes count as their bounding box.
double LowestPoint(const mjModel& model, const mjData& data, int geom);

}  // namespace landfall::sim
