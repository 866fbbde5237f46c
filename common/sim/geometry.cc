#include "common/sim/geometry.h"

#include <cmath>
#include <cstddef>

namespace landfall::sim {

double LowestPoint(const mjModel& model, const mjData& data, int geom) {
  const ptrdiff_t id = geom;
  const double centre = data.geom_xpos[3 * id + 2];
  const mjtNum* size = &model.geom_size[3 * id];
  // The world's z axis in the geom's frame.
  const mjtNum* up = &data.geom_xmat[9 * id + 6];
  switch (model.geom_type[id]) {
    case mjGEOM_SPHERE:
      return centre - size[0];
    case mjGEOM_CAPSULE:
      return centre - size[1] * std::abs(up[2]) - size[0];
    case mjGEOM_CYLINDER:
      return centre - size[1] * std::abs(up[2]) - size[0] * std::hypot(up[0], up[1]);
    default: {
      const mjtNum* box = &model.geom_aabb[6 * id];
      double lowest = centre;
      for (int axis = 0; axis < 3; ++axis) {
        lowest += up[axis] * box[axis] - std::abs(up[axis]) * box[3 + axis];
      }
      return lowest;
    }
  }
}

}  // namespace landfall::sim
