#include "sim/engine/lanes/transfer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/model/geometry.h"

namespace landfall::sim::lanes {
namespace {

Vector3 VectorAt(const double* values, ptrdiff_t index) {
  return {values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}

Vector3 Between(const Vector3& from, const Vector3& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

int PlaceInState(const mjModel& model, mjtState part) {
  return mj_stateSize(&model, kStoredPhysics & (part - 1));
}

}  // namespace

Seat::Seat(const Plan& plan, Block& own_block, int own_place)
    : block(&own_block),
      place(own_place),
      bit(LaneSet{1} << place),
      column(own_block.ColumnOf(place)),
      patch(plan.world.patch.size()),
      geom_places(plan.fixed_geoms.size()),
      body_places(plan.fixed_bodies.size()),
      root_places(plan.trees.size()),
      first_positions(plan.model.nq),
      origins(plan.trees.size()) {
  plan.world.patch.Save(plan.model, patch);
  PlaceScenery(plan, plan.model, *plan.rest);
}

void Seat::PlaceScenery(const Plan& plan, const mjModel& model, const mjData& data) {
  for (size_t i = 0; i < geom_places.size(); ++i)
    geom_places[i] = VectorAt(data.geom_xpos, plan.fixed_geoms[i]);
  for (size_t i = 0; i < body_places.size(); ++i)
    body_places[i] = VectorAt(data.xpos, plan.fixed_bodies[i]);
  for (size_t i = 0; i < root_places.size(); ++i) {
    if (plan.trees[i].is_free) continue;
    const ptrdiff_t root = plan.trees[i].root;
    const ptrdiff_t parent = model.body_parentid[root];
    mju_mulMatVec3(root_places[i].data(), &data.xmat[9 * parent], &model.body_pos[3 * root]);
    mju_addTo3(root_places[i].data(), &data.xpos[3 * parent]);
  }
}

Transfer::Transfer(const Plan& plan)
    : plan_(plan),
      layout_(plan.layout),
      dofs_by_position_(plan.model.nq, -1),
      positions_at_(PlaceInState(plan.model, mjSTATE_QPOS)),
      velocities_at_(PlaceInState(plan.model, mjSTATE_QVEL)),
      accelerations_at_(PlaceInState(plan.model, mjSTATE_WARMSTART)) {
  for (const auto& [field, rows, columns] : ParameterArrays()) {
    if (const std::optional<ptrdiff_t> start = plan.world.patch.StartOf(plan.model, field))
      patched_.push_back({*start, plan.model.*rows * columns, layout_.Parameter(field)});
  }
  for (const Plan::Body& body : plan.bodies) {
    for (const Plan::Joint& joint : body.joints) {
      if (joint.type != mjJNT_BALL) dofs_by_position_[joint.position] = joint.dof;
    }
  }
}

void Transfer::LoadParameters(std::span<const double> patch, Seat& seat) const {
  std::ranges::copy(patch, seat.patch.begin());
  for (const auto& [start, count, row] : patched_)
    seat.column.Set(row, patch.subspan(start, count));
  seat.block->NoteNewParameters();
}

void Transfer::LoadOrigins(Seat& seat) const {
  for (size_t i = 0; i < seat.origins.size(); ++i) {
    Vector3& origin = seat.origins[i] = seat.root_places[i];
    for (const auto& [position, axis, reference] : plan_.trees[i].slides) {
      for (int k = 0; k < 3; ++k)
        origin[k] += axis[k] * (seat.first_positions[position] - reference);
    }
  }
  const Vector3& anchor = seat.origins[plan_.anchor_tree];
  for (int i = 0; i < std::ssize(seat.origins); ++i)
    seat.column.Set(layout_.tree_origin + 3 * i, Between(anchor, seat.origins[i]));
  for (size_t i = 0; i < seat.body_places.size(); ++i)
    seat.column.Set(layout_.body_position + 3 * plan_.fixed_bodies[i],
                    Between(anchor, seat.body_places[i]));
  for (size_t i = 0; i < seat.geom_places.size(); ++i) {
    const ptrdiff_t geom = plan_.fixed_geoms[i];
    Vector3 centre = Between(anchor, seat.geom_places[i]);
    if (plan_.model.geom_type[geom] == mjGEOM_PLANE) {
      const double* axes = &plan_.rest->geom_xmat[9 * geom];
      const double height = centre[0] * axes[2] + centre[1] * axes[5] + centre[2] * axes[8];
      centre = {height * axes[2], height * axes[5], height * axes[8]};
    }
    seat.column.Set(layout_.geom_centre + 3 * geom, centre);
  }
}

void Transfer::LoadState(std::span<const double> physics, const Disturbance& disturbance,
                         Seat& seat) const {
  const mjModel& model = plan_.model;
  const Column column = seat.column;
  const std::span<const double> positions = physics.subspan(positions_at_, model.nq);
  const std::span<const double> velocities = physics.subspan(velocities_at_, model.nv);
  std::ranges::copy(positions, seat.first_positions.begin());
  column.Set(layout_.position, positions);
  // A quaternion repeats after two turns.
  for (const int index : plan_.turning_positions)
    column.Set(layout_.position + index, std::remainder(positions[index], 4 * std::numbers::pi));
  column.Set(layout_.velocity, velocities);
  column.Set(layout_.acceleration, physics.subspan(accelerations_at_, model.nv));
  for (int dof = 0; dof < model.nv; ++dof) column.Set(layout_.moved + dof, 0);
  LoadOrigins(seat);

  column.Set(layout_.wind, disturbance.wind_m_s);
  for (int body = 0; body < std::ssize(disturbance.forces_n); ++body)
    column.Set(layout_.forces + 3 * body, disturbance.forces_n[body]);
  if (disturbance.base_velocity_change == Vector3{}) return;
  const int dof = model.jnt_dofadr[FreeJointAtRoot(model, plan_.world.robot.base_body)];
  for (int k = 0; k < 3; ++k)
    column.Set(layout_.velocity + dof + k,
               velocities[dof + k] + disturbance.base_velocity_change[k]);
}

void Transfer::LoadEfforts(const Lane& lane, const Seat& seat) const {
  seat.column.Set(layout_.efforts, lane.efforts);
  for (size_t i = 0; i < lane.added_friction.size(); ++i)
    seat.column.Set(layout_.added_friction + plan_.world.robot.velocity_indices[i],
                    lane.added_friction[i]);
}

void Transfer::StoreState(const Seat& seat, int steps, std::span<double> physics) const {
  const mjModel& model = plan_.model;
  physics[0] += steps * model.opt.timestep;
  for (int i = 0; i < model.nq; ++i) physics[positions_at_ + i] = Position(seat, i);
  seat.column.Get(layout_.velocity, physics.subspan(velocities_at_, model.nv));
  seat.column.Get(layout_.acceleration, physics.subspan(accelerations_at_, model.nv));
}

}  // namespace landfall::sim::lanes
