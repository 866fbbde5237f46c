#include "sim/engine/mujoco/engine.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/engine/mujoco/apply.h"
#include "sim/engine/mujoco/read.h"
#include "sim/model/geometry.h"

namespace landfall::sim {

MujocoEngine::MujocoEngine(const World& world, const SimulationSlots& slots, int lanes)
    : world_(world),
      slots_(slots),
      model_(mj_copyModel(nullptr, world.model.get())),
      stepper_(*model_, world.solver) {
  for (int flex = 0; flex < model_->nflex; ++flex) flex_geoms_.push_back(GeomOfFlex(*model_, flex));
  for (int lane = 0; lane < lanes; ++lane) {
    DataPtr data(mj_makeData(model_.get()));
    const Ground ground(*model_, *data, model_->body_rootid[world.robot.base_body]);
    lane_data_.push_back({std::move(data), ground, std::vector<double>(world.robot.joints.size())});
  }
}

MutablePhysics MujocoEngine::PhysicsOf(const Lane& lane) {
  const LaneData& lane_data = Select(lane);
  return {*model_, *lane_data.data, world_.robot, slots_, lane.state, lane_data.ground};
}

MujocoEngine::LaneData& MujocoEngine::Select(const Lane& lane) {
  if (lane.index != selected_) Patch(lane);
  return lane_data_[lane.index];
}

void MujocoEngine::Patch(const Lane& lane) {
  selected_ = lane.index;
  world_.patch.Load(slots_.patch(lane.state), *model_);
  CompensateNominalMasses(world_, *model_);
  if (world_.is_disturbed) mju_copy3(model_->opt.wind, lane.disturbance.wind_m_s.data());
}

void MujocoEngine::Start(Lane& lane) {
  const LaneData& lane_data = Select(lane);
  mjData& data = *lane_data.data;
  mj_getState(model_.get(), &data, slots_.physics(lane.state).data(), kStoredPhysics);
  ReadFirstState(world_, *model_, data, lane_data.ground, lane.readings);
}

void MujocoEngine::Load(Lane& lane) {
  // The lane may have held another environment a moment ago.
  Patch(lane);
  LaneData& lane_data = lane_data_[lane.index];
  mjData& data = *lane_data.data;
  mj_setState(model_.get(), &data, slots_.physics(lane.state).data(), kStoredPhysics);
  if (world_.is_disturbed) {
    const Disturbance& disturbance = lane.disturbance;
    ApplyForces(disturbance, data);
    if (disturbance.base_velocity_change != Vector3{}) {
      const int joint = FreeJointAtRoot(*model_, world_.robot.base_body);
      mju_addTo3(&data.qvel[model_->jnt_dofadr[joint]], disturbance.base_velocity_change.data());
    }
  }
  for (size_t i = 0; i < lane.added_friction.size(); ++i)
    lane_data.idle_friction[i] = model_->dof_frictionloss[world_.robot.velocity_indices[i]];
  for (mjWarningStat& warning : data.warning) warning.number = 0;
  ReadJoints(world_.robot, data, lane.readings);
}

void MujocoEngine::Advance(std::span<Lane* const> lanes, int substep) {
  const Robot& robot = world_.robot;
  for (Lane* lane : lanes) {
    if (lane->has_diverged) continue;
    LaneData& lane_data = Select(*lane);
    mjData& data = *lane_data.data;
    Actuate(*lane, lane_data);
    try {
      if (probe_) probe_(*model_, data);
      const Contacts contacts = Integrate(*lane, data);
      lane->has_diverged = HasDiverged(data);
      if (lane->has_diverged) continue;
      for (const int i : robot.lifting_joints)
        lane->gravity_torques[i] = data.qfrc_gravcomp[robot.velocity_indices[i]];
      ReadJoints(robot, data, lane->readings);
      ReadContacts(world_, contacts, substep, lane->audits_contacts, lane->readings);
    } catch (const MujocoError&) {
      mj_resetData(model_.get(), &data);
      lane->has_diverged = true;
    }
  }
}

Contacts MujocoEngine::Integrate(const Lane& /*lane*/, mjData& data) {
  stepper_.Step(data);
  // MuJoCo gives a flex's side of a contact no geom.
  for (int i = 0; !flex_geoms_.empty() && i < data.ncon; ++i) {
    mjContact& contact = data.contact[i];
    for (const int side : {0, 1}) {
      if (contact.geom[side] < 0) contact.geom[side] = flex_geoms_[contact.flex[side]];
    }
  }
  return {*model_, data, std::span(data.contact, data.ncon)};
}

void MujocoEngine::Actuate(const Lane& lane, LaneData& lane_data) {
  const std::vector<int>& dofs = world_.robot.velocity_indices;
  ApplyEfforts(world_.robot, lane, *lane_data.data);
  // Load friction goes into MuJoCo's own friction loss, so that it can hold a joint still.
  for (size_t i = 0; i < lane.added_friction.size(); ++i)
    model_->dof_frictionloss[dofs[i]] = lane_data.idle_friction[i] + lane.added_friction[i];
}

// After a NaN MuJoCo resets the data and carries on, and when its arena is full it drops contacts.
// Either way only a warning's counter tells.
bool MujocoEngine::HasDiverged(const mjData& data) const {
  const auto is_plausible = [this](double speed) {
    return std::abs(speed) <= world_.divergence_speed;
  };
  return std::ranges::any_of(data.warning, &mjWarningStat::number) ||
         !std::all_of(data.qvel, data.qvel + model_->nv, is_plausible);
}

void MujocoEngine::ReadBodies(Lane& lane, bool everything) {
  const LaneData& lane_data = Select(lane);
  ReadBaseAndImu(world_.robot, *model_, *lane_data.data, lane_data.ground, lane.readings);
  if (!everything) return;
  ReadFootHeights(world_.robot, lane_data.ground, lane.readings);
  world_.requests.Read(*model_, *lane_data.data, lane_data.ground, lane.readings);
}

void MujocoEngine::Store(Lane& lane) {
  mj_getState(model_.get(), Select(lane).data.get(), slots_.physics(lane.state).data(),
              kStoredPhysics);
}

}  // namespace landfall::sim
