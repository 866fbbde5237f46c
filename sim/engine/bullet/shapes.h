#pragma once

#include <BulletCollision/CollisionShapes/btCollisionShape.h>
#include <BulletCollision/NarrowPhaseCollision/btManifoldPoint.h>
#include <mujoco/mujoco.h>
#include <memory>

namespace landfall::sim::bullet {

struct Shape {
  // Null for a kind that Bullet lacks. It may refer to the model's arrays.
  std::unique_ptr<btCollisionShape> shape;
  // In the geom's frame.
  btVector3 centre{0, 0, 0};
};

Shape ShapeOf(const mjModel& model, ptrdiff_t geom);

// Both by MuJoCo's rules: masks, parents, exclusions and explicit pairs; priorities and dimensions.
bool MayCollide(const mjModel& model, int first, int second);
void SetFriction(const mjModel& model, int first, int second, btManifoldPoint& point);

}  // namespace landfall::sim::bullet
