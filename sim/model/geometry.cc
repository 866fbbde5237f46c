#include "sim/model/geometry.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace landfall::sim {

double ReachAlong(const mjModel& model, const mjData& data, int geom, const Vector3& direction) {
  const ptrdiff_t id = geom;
  const double* place = &data.geom_xpos[3 * id];
  const double* axes = &data.geom_xmat[9 * id];
  const double centre = place[0] * direction[0] + place[1] * direction[1] + place[2] * direction[2];
  const mjtNum* size = &model.geom_size[3 * id];
  // The direction in the geom's frame.
  Vector3 along{};
  for (size_t i = 0; i < 3; ++i)
    along[i] = axes[i] * direction[0] + axes[3 + i] * direction[1] + axes[6 + i] * direction[2];
  switch (model.geom_type[id]) {
    case mjGEOM_SPHERE:
      return centre + size[0];
    case mjGEOM_CAPSULE:
      return centre + size[1] * std::abs(along[2]) + size[0];
    case mjGEOM_CYLINDER:
      return centre + size[1] * std::abs(along[2]) + size[0] * std::hypot(along[0], along[1]);
    case mjGEOM_ELLIPSOID:
      return centre + std::hypot(size[0] * along[0], size[1] * along[1], size[2] * along[2]);
    case mjGEOM_MESH: {
      const int mesh = model.geom_dataid[id];
      const float* vertices = &model.mesh_vert[ptrdiff_t{3} * model.mesh_vertadr[mesh]];
      // Only the convex hull is searched, since a scanned wheel has a hundred times as many
      // vertices as its hull. MuJoCo's graph of the hull starts with two counts, then the edges'
      // addresses, and then the vertices' ids.
      const int* hull =
          model.mesh_graphadr[mesh] >= 0 ? &model.mesh_graph[model.mesh_graphadr[mesh]] : nullptr;
      const int count = hull != nullptr ? hull[0] : model.mesh_vertnum[mesh];
      double farthest = -std::numeric_limits<double>::infinity();
      for (int i = 0; i < count; ++i) {
        const float* vertex = &vertices[ptrdiff_t{3} * (hull != nullptr ? hull[2 + count + i] : i)];
        farthest =
            std::max(farthest, along[0] * vertex[0] + along[1] * vertex[1] + along[2] * vertex[2]);
      }
      return centre + farthest;
    }
    default: {
      const mjtNum* box = &model.geom_aabb[6 * id];
      double farthest = centre;
      for (int axis = 0; axis < 3; ++axis)
        farthest += along[axis] * box[axis] + std::abs(along[axis]) * box[3 + axis];
      return farthest;
    }
  }
}

double LowestPoint(const mjModel& model, const mjData& data, std::span<const int> geoms) {
  double lowest = std::numeric_limits<double>::infinity();
  for (const int geom : geoms) lowest = std::min(lowest, LowestPoint(model, data, geom));
  return lowest;
}

Vector3 CentreOf(const mjData& data, std::span<const int> geoms) {
  Vector3 centre{};
  for (const ptrdiff_t geom : geoms)
    mju_addToScl3(centre.data(), &data.geom_xpos[3 * geom], 1 / static_cast<double>(geoms.size()));
  return centre;
}

bool Collides(const mjModel& model, int geom) {
  return (model.geom_contype[geom] | model.geom_conaffinity[geom]) != 0 ||
         std::count(model.pair_geom1, model.pair_geom1 + model.npair, geom) > 0 ||
         std::count(model.pair_geom2, model.pair_geom2 + model.npair, geom) > 0;
}

std::vector<int> ShapesBelow(const mjModel& model, int body) {
  std::vector<int> geoms;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (IsCarriedBy(model, model.geom_bodyid[geom], body) && Collides(model, geom))
      geoms.push_back(geom);
  }
  return geoms;
}

std::vector<int> ShapesFixedTo(const mjModel& model, int body) {
  std::vector<int> geoms = ShapesBelow(model, body);
  std::erase_if(geoms, [&](int geom) {
    return model.body_weldid[model.geom_bodyid[geom]] != model.body_weldid[body];
  });
  return geoms;
}

}  // namespace landfall::sim
