#include "sim/engine/lanes/engine.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "sim/engine/mujoco/apply.h"
#include "sim/engine/mujoco/read.h"

namespace landfall::sim {

LanesEngine::LanesEngine(const World& world, const SimulationSlots& slots, int lanes)
    : world_(world),
      slots_(slots),
      plan_(world),
      narrow_phase_(*world.model, plan_.layout,
                    world.patch.EndOf(&mjModel::geom_rbound).has_value()),
      transfer_(plan_),
      model_(mj_copyModel(nullptr, world.model.get())),
      data_(mj_makeData(model_.get())),
      ground_(*model_, *data_, model_->body_rootid[world.robot.base_body]),
      reader_(plan_, transfer_, *model_, *data_, ground_),
      probed_state_(slots.physics.size()) {
  while (std::ssize(seats_) < lanes) {
    lanes::Block& block = *blocks_.emplace_back(lanes::Block::Create(plan_, narrow_phase_));
    for (int place = 0; place < block.width() && std::ssize(seats_) < lanes; ++place)
      seats_.emplace_back(plan_, block, place);
  }
}

void LanesEngine::Patch(const Lane& lane) {
  world_.patch.Load(slots_.patch(lane.state), *model_);
  CompensateNominalMasses(world_, *model_);
}

MutablePhysics LanesEngine::PhysicsOf(const Lane& lane) {
  // The simulator also asks for the nominal physics, before any lane has a state.
  if (!lane.state.empty() && std::exchange(starting_, lane.index) != lane.index) {
    Patch(lane);
    mj_setState(model_.get(), data_.get(), slots_.physics(lane.state).data(), kStoredPhysics);
  }
  return {*model_, *data_, world_.robot, slots_, lane.state, ground_};
}

void LanesEngine::Start(Lane& lane) {
  mj_getState(model_.get(), data_.get(), slots_.physics(lane.state).data(), kStoredPhysics);
  ReadFirstState(world_, *model_, *data_, ground_, lane.readings);
}

void LanesEngine::LoadParameters(const Lane& lane, lanes::Seat& seat) {
  const std::span<const double> patch = slots_.patch(lane.state);
  if (patch.empty() || std::memcmp(patch.data(), seat.patch.data(), patch.size_bytes()) == 0)
    return;
  transfer_.LoadParameters(patch, seat);
  if (!plan_.moves_scenery) return;
  Patch(lane);
  mj_setState(model_.get(), data_.get(), slots_.physics(lane.state).data(), kStoredPhysics);
  mj_kinematics(model_.get(), data_.get());
  seat.PlaceScenery(plan_, *model_, *data_);
}

void LanesEngine::Load(Lane& lane) {
  starting_ = -1;
  lanes::Seat& seat = seats_[lane.index];
  LoadParameters(lane, seat);
  transfer_.LoadState(slots_.physics(lane.state), lane.disturbance, seat);
  // The lanes do not see where a tree's origin is, so they would not notice this.
  for (const Vector3& origin : seat.origins)
    lane.has_diverged = lane.has_diverged || !std::isfinite(origin[0] + origin[1] + origin[2]);
  reader_.ReadJoints(seat, lane);
}

void LanesEngine::Advance(std::span<Lane* const> lanes, int substep) {
  for (const std::unique_ptr<lanes::Block>& block : blocks_) {
    const auto is_stepped = [&](const Lane& lane) {
      return !lane.has_diverged && seats_[lane.index].block == block.get();
    };
    lanes::LaneSet live = 0;
    bool audits = false;
    for (const Lane* lane : lanes) {
      if (!is_stepped(*lane)) continue;
      transfer_.LoadEfforts(*lane, seats_[lane->index]);
      if (probe_) CallProbe(*lane, substep);
      live |= seats_[lane->index].bit;
      audits = audits || lane->audits_contacts;
    }
    if (live == 0) continue;
    const lanes::LaneSet diverged = block->Step(live, substep, audits);
    for (Lane* lane : lanes) {
      if (!is_stepped(*lane)) continue;
      const lanes::Seat& seat = seats_[lane->index];
      lane->has_diverged = (diverged & seat.bit) != 0;
      if (!lane->has_diverged) reader_.ReadStep(seat, substep, *lane);
    }
  }
}

void LanesEngine::ReadBodies(Lane& lane, bool everything) {
  starting_ = -1;
  reader_.ReadBodies(seats_[lane.index], everything, lane);
}

void LanesEngine::Store(Lane& lane) {
  transfer_.StoreState(seats_[lane.index], world_.substeps, slots_.physics(lane.state));
}

void LanesEngine::CallProbe(const Lane& lane, int substep) {
  std::ranges::copy(slots_.physics(lane.state), probed_state_.begin());
  transfer_.StoreState(seats_[lane.index], substep, probed_state_);
  Patch(lane);
  mj_setState(model_.get(), data_.get(), probed_state_.data(), kStoredPhysics);
  ApplyEfforts(world_.robot, lane, *data_);
  ApplyForces(lane.disturbance, *data_);
  mju_copy3(model_->opt.wind, lane.disturbance.wind_m_s.data());
  for (size_t i = 0; i < lane.added_friction.size(); ++i)
    model_->dof_frictionloss[world_.robot.velocity_indices[i]] += lane.added_friction[i];
  try {
    mj_kinematics(model_.get(), data_.get());
    mj_collision(model_.get(), data_.get());
  } catch (const MujocoError&) {
    // MuJoCo refuses some states that are about to diverge. The probe then sees no contacts.
    data_->ncon = 0;
  }
  probe_(*model_, *data_);
}

}  // namespace landfall::sim
