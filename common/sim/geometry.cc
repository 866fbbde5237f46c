#include "common/sim/geometry.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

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
    case mjGEOM_MESH: {
      const int mesh = model.geom_dataid[id];
      const float* vertex = &model.mesh_vert[ptrdiff_t{3} * model.mesh_vertadr[mesh]];
      double lowest = std::numeric_limits<double>::infinity();
      for (int i = 0; i < model.mesh_vertnum[mesh]; ++i, vertex += 3)
        lowest = std::min(lowest, up[0] * vertex[0] + up[1] * vertex[1] + up[2] * vertex[2]);
      return centre + lowest;
    }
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

void FollowMimics(const mjModel& model, mjData& data) {
  for (ptrdiff_t i = 0; i < model.neq; ++i) {
    if (model.eq_type[i] != mjEQ_JOINT || !model.eq_active0[i] || model.eq_obj2id[i] < 0) continue;
    const int follower = model.jnt_qposadr[model.eq_obj1id[i]];
    const int leader = model.jnt_qposadr[model.eq_obj2id[i]];
    double polynomial = 0;
    for (int power = 4; power >= 0; --power)
      polynomial = polynomial * (data.qpos[leader] - model.qpos0[leader]) +
                   model.eq_data[mjNEQDATA * i + power];
    data.qpos[follower] = model.qpos0[follower] + polynomial;
  }
}

}  // namespace landfall::sim
