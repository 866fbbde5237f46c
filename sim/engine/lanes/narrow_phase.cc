#include "sim/engine/lanes/narrow_phase.h"

#include <utility>

#include "sim/model/mesh_size.h"

namespace landfall::sim::lanes {

NarrowPhase::NarrowPhase(const mjModel& model, const TableLayout& layout, bool sizes_vary)
    : nominal_(model),
      model_(model),
      geom_size_(3 * model.ngeom),
      geom_rbound_(model.ngeom),
      hfield_size_(4 * model.nhfield),
      mesh_vert_(model.mesh_vert, model.mesh_vert + (sizes_vary ? 3 * model.nmeshvert : 0)),
      mesh_scales_(model.nmesh, 1),
      size_row_(layout.Parameter(&mjModel::geom_size)),
      rbound_row_(layout.Parameter(&mjModel::geom_rbound)),
      hfield_row_(layout.Parameter(&mjModel::hfield_size)),
      data_(mj_makeData(&model)) {
  model_.geom_size = geom_size_.data();
  model_.geom_rbound = geom_rbound_.data();
  model_.hfield_size = hfield_size_.data();
  if (!mesh_vert_.empty()) model_.mesh_vert = mesh_vert_.data();
}

void NarrowPhase::ScaleMeshOf(ptrdiff_t geom) {
  const int mesh = model_.geom_dataid[geom];
  const double scale = geom_rbound_[geom] / static_cast<float>(nominal_.geom_rbound[geom]);
  if (std::exchange(mesh_scales_[mesh], scale) != scale)
    ScaleVertices(nominal_, mesh, scale, mesh_vert_.data());
}

std::optional<std::span<const mjPreContact>> NarrowPhase::Collide(const GeomPair& pair,
                                                                  const std::array<Pose, 2>& poses,
                                                                  Column column) {
  for (const int side : {0, 1}) {
    const ptrdiff_t geom = side == 0 ? pair.first : pair.second;
    for (ptrdiff_t i = 0; i < 3; ++i) {
      data_->geom_xpos[3 * geom + i] = poses[side].centre[i] + 0.0F;
      for (ptrdiff_t k = 0; k < 3; ++k)
        data_->geom_xmat[9 * geom + 3 * i + k] = poses[side].axes[k][i] + 0.0F;
    }
    column.Get(size_row_ + 3 * geom, std::span(geom_size_).subspan(3 * geom, 3));
    geom_rbound_[geom] = column[rbound_row_ + geom];
    if (!mesh_vert_.empty() && model_.geom_type[geom] == mjGEOM_MESH) ScaleMeshOf(geom);
  }
  const int type = model_.geom_type[pair.first];
  if (type == mjGEOM_HFIELD) column.Get(hfield_row_, hfield_size_);
  try {
    const int count = mjCOLLISIONFUNC[type][model_.geom_type[pair.second]](
        &model_, data_.get(), contacts_.data(), pair.first, pair.second, pair.reach_m);
    return std::span(contacts_).first(count);
  } catch (const MujocoError&) {
    mj_resetData(&model_, data_.get());
    return std::nullopt;
  }
}

}  // namespace landfall::sim::lanes
