#include "sim/model/mesh_size.h"

#include <cstddef>
#include <utility>

namespace landfall::sim {

void ScaleVertices(const mjModel& nominal, int mesh, double scale, float* vertices) {
  const ptrdiff_t first = ptrdiff_t{3} * nominal.mesh_vertadr[mesh];
  for (ptrdiff_t i = first; i < first + ptrdiff_t{3} * nominal.mesh_vertnum[mesh]; ++i)
    vertices[i] = static_cast<float>(scale * nominal.mesh_vert[i]);
}

void FollowRadius(const mjModel& nominal, int geom, mjModel& model) {
  const bool is_present = model.geom_rbound[geom] >= kLeastMeshRadius;
  model.geom_contype[geom] = is_present ? nominal.geom_contype[geom] : 0;
  model.geom_conaffinity[geom] = is_present ? nominal.geom_conaffinity[geom] : 0;
  if (!is_present) return;
  const int mesh = model.geom_dataid[geom];
  const double scale = model.geom_rbound[geom] / nominal.geom_rbound[geom];
  // MuJoCo keeps mesh_scale only as a record, so it can record the size that the vertices have.
  const double recorded = scale * nominal.mesh_scale[ptrdiff_t{3} * mesh];
  if (std::exchange(model.mesh_scale[ptrdiff_t{3} * mesh], recorded) == recorded) return;
  ScaleVertices(nominal, mesh, scale, model.mesh_vert);
  // Rays use the boxes around the faces.
  const ptrdiff_t boxes = ptrdiff_t{6} * model.mesh_bvhadr[mesh];
  if (boxes >= 0)
    mju_scl(&model.bvh_aabb[boxes], &nominal.bvh_aabb[boxes], scale, 6 * model.mesh_bvhnum[mesh]);
}

}  // namespace landfall::sim
