#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <span>
#include <vector>

#include "sim/readings.h"

namespace landfall::sim {

// The geom's support function: how far it reaches from the world's origin along the unit vector
// `direction`, with the poses in `data`. It is exact for primitive solids and meshes. Other shapes
// count as their bounding box.
double ReachAlong(const mjModel& model, const mjData& data, int geom, const Vector3& direction);

// The world height of a geom's lowest point.
inline double LowestPoint(const mjModel& model, const mjData& data, int geom) {
  return -ReachAlong(model, data, geom, {0, 0, -1});
}

// The world height of the lowest point of any of `geoms`, or infinity if there are none.
double LowestPoint(const mjModel& model, const mjData& data, std::span<const int> geoms);

// The mean of the geoms' centres, in the world frame.
Vector3 CentreOf(const mjData& data, std::span<const int> geoms);

// The free joint at the root of the tree that `body` is in, or -1 if the tree is fixed to the
// world.
inline int FreeJointAtRoot(const mjModel& model, int body) {
  const int joint = model.body_jntadr[model.body_rootid[body]];
  return joint >= 0 && model.jnt_type[joint] == mjJNT_FREE ? joint : -1;
}

// Whether `body` is `ancestor` or lies below it in the tree.
inline bool IsCarriedBy(const mjModel& model, int body, int ancestor) {
  while (body > ancestor) body = model.body_parentid[body];
  return body == ancestor;
}

// Whether the geom can collide, through its contype or conaffinity or through an explicit pair.
bool Collides(const mjModel& model, int geom);

// The colliding geoms of `body` and of all its descendants.
std::vector<int> ShapesBelow(const mjModel& model, int body);

// The colliding geoms of `body` and of the descendants that are rigidly attached to it.
std::vector<int> ShapesFixedTo(const mjModel& model, int body);

}  // namespace landfall::sim
