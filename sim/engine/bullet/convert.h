#pragma once

#include <LinearMath/btTransform.h>
#include <mujoco/mujoco.h>
#include <cstddef>

namespace landfall::sim::bullet {

// Conversions between MuJoCo's arrays and Bullet's types. `index` is a row of the array. MuJoCo
// orders a quaternion as w, x, y, z, and Bullet as x, y, z, w.
inline btVector3 VectorAt(const mjtNum* values, ptrdiff_t index = 0) {
  return {values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}
inline btQuaternion QuaternionAt(const mjtNum* values, ptrdiff_t index = 0) {
  return {values[4 * index + 1], values[4 * index + 2], values[4 * index + 3], values[4 * index]};
}
inline btTransform PoseAt(const mjtNum* positions, const mjtNum* quaternions, ptrdiff_t index = 0) {
  return btTransform(QuaternionAt(quaternions, index), VectorAt(positions, index));
}
inline void Store(const btVector3& vector, mjtNum* values) {
  for (int i = 0; i < 3; ++i) values[i] = vector[i];
}
inline void Store(const btQuaternion& quaternion, mjtNum* values) {
  values[0] = quaternion.w();
  Store(btVector3(quaternion.x(), quaternion.y(), quaternion.z()), values + 1);
}

}  // namespace landfall::sim::bullet
