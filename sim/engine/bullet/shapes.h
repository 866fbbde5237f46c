#pragma once

#include <BulletCollision/CollisionShapes/btCollisionShape.h>
#include <BulletCollision/NarrowPhaseCollision/btManifoldPoint.h>
#include <mujoco/mujoco.h>
#include <memory>

namespace landfall::sim::bullet {

struct Shape {
  // Null for a type of geom that Bullet lacks. The shape may point into the model's arrays.
  std::unique_ptr<btCollisionShape> shape;
  // The origin of Bullet's shape, in the geom's frame.
  btVector3 centre{0, 0, 0};
};

Shape ShapeOf(const mjModel& model, ptrdiff_t geom);

// Sets the friction of a contact between two geoms by MuJoCo's rules: explicit pairs, priorities
// and contact dimensions.
void SetFriction(const mjModel& model, int first, int second, btManifoldPoint& point);

}  // namespace landfall::sim::bullet
