#include "sim/engine/lanes/table.h"

#include <algorithm>
#include <array>
#include <utility>

namespace landfall::sim::lanes {

std::span<const ParameterArray> ParameterArrays() {
  using M = mjModel;
  static constexpr auto kArrays = std::to_array<ParameterArray>({
      {&M::body_pos, &M::nbody, 3},         {&M::body_ipos, &M::nbody, 3},
      {&M::body_iquat, &M::nbody, 4},       {&M::body_mass, &M::nbody, 1},
      {&M::body_inertia, &M::nbody, 3},     {&M::body_invweight0, &M::nbody, 2},
      {&M::jnt_stiffness, &M::njnt, 1},     {&M::jnt_range, &M::njnt, 2},
      {&M::qpos_spring, &M::nq, 1},         {&M::dof_armature, &M::nv, 1},
      {&M::dof_damping, &M::nv, 1},         {&M::dof_frictionloss, &M::nv, 1},
      {&M::dof_invweight0, &M::nv, 1},      {&M::geom_pos, &M::ngeom, 3},
      {&M::geom_size, &M::ngeom, 3},        {&M::geom_aabb, &M::ngeom, 6},
      {&M::geom_rbound, &M::ngeom, 1},      {&M::geom_friction, &M::ngeom, 3},
      {&M::geom_solref, &M::ngeom, mjNREF}, {&M::geom_solimp, &M::ngeom, mjNIMP},
      {&M::pair_friction, &M::npair, 5},    {&M::pair_solref, &M::npair, mjNREF},
      {&M::pair_solimp, &M::npair, mjNIMP}, {&M::hfield_size, &M::nhfield, 4},
      {&M::eq_data, &M::neq, mjNEQDATA},    {&M::tendon_invweight0, &M::ntendon, 1},
  });
  return kArrays;
}

int TableLayout::Parameter(ModelPatch::Field field) const {
  const std::span<const ParameterArray> arrays = ParameterArrays();
  return parameters.at(std::ranges::find(arrays, field, &ParameterArray::field) - arrays.begin());
}

int TableLayout::Add(ptrdiff_t count) {
  return std::exchange(rows, rows + static_cast<int>(count));
}

}  // namespace landfall::sim::lanes
