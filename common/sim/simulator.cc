#include "common/sim/simulator.h"

#include <algorithm>
#include <cmath>

#include "common/sim/geometry.h"

namespace landfall::sim {
namespace {

// Controls and applied forces are left out: each step sets those that it uses.
constexpr int kSwappedState =
    mjSTATE_INTEGRATION & ~(mjSTATE_CTRL | mjSTATE_QFRC_APPLIED | mjSTATE_XFRC_APPLIED);

void ClearWarnings(mjData& data) {
  for (mjWarningStat& warning : data.warning) warning.number = 0;
}

}  // namespace

SimulationSlots::SimulationSlots(const World& world, StateLayout& layout)
    : servo(world.robot.joints, world.model->opt.timestep, world.substeps, world.max_latency_s,
            layout),
      physics(layout.Add<double>(mj_stateSize(world.model.get(), kSwappedState))),
      patch(layout.Add<double>(world.patch.size())),
      swings(layout.Add<Swing>(world.robot.feet.size())) {}

Simulator::Simulator(const World& world, const SimulationSlots& slots)
    : world_(world),
      slots_(slots),
      model_(mj_copyModel(nullptr, world.model.get())),
      data_(mj_makeData(model_.get())),
      stepper_(*model_),
      nominal_patch_(slots.patch.size()),
      initial_physics_(slots.physics.size()) {
  const Robot& robot = world.robot;
  world.patch.Save(*model_, nominal_patch_);
  for (int i = 0; i < robot.joint_count(); ++i) {
    data_->qpos[robot.position_indices[i]] = robot.joints[i].default_position;
  }
  mj_getState(model_.get(), data_.get(), initial_physics_.data(), kSwappedState);
  readings_.joint_position.resize(robot.joints.size());
  readings_.joint_velocity.resize(robot.joints.size());
  readings_.joint_torque.resize(robot.joints.size());
  readings_.touching.resize(model_->ngeom);
  readings_.feet.resize(robot.feet.size());
}

void Simulator::Reset(State state, absl::FunctionRef<void(Plant&)> randomize,
                      absl::FunctionRef<void(Plant&)> arrange) {
  slots_.servo.Reset(state);
  Plant plant{*model_, *data_, world_.robot, slots_.servo.Settings(state)};
  world_.patch.Load(nominal_patch_, *model_);
  randomize(plant);
  if (world_.patch.has_derived_values()) mj_setConst(model_.get(), data_.get());
  world_.patch.Save(*model_, slots_.patch(state));

  mj_setState(model_.get(), data_.get(), initial_physics_.data(), kSwappedState);
  arrange(plant);
  mj_getState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);

  mj_kinematics(model_.get(), data_.get());
  mj_comPos(model_.get(), data_.get());
  mj_comVel(model_.get(), data_.get());
  std::ranges::fill(readings_.joint_torque, 0);
  std::ranges::fill(readings_.touching, 0);
  std::ranges::fill(slots_.swings(state), SimulationSlots::Swing{});
  ReadJoints();
  ReadBase();
  ReadFeet(state, 0);
}

bool Simulator::Step(State state, std::span<const float> targets) {
  slots_.servo.Send(targets, state);
  world_.patch.Load(slots_.patch(state), *model_);
  mj_setState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);
  ClearWarnings(*data_);
  try {
    if (!Integrate(state)) return false;
  } catch (const MujocoError&) {
    mj_resetData(model_.get(), data_.get());
    return false;
  }
  mj_getState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);
  ReadBase();
  ReadFeet(state, world_.period_s());
  return true;
}

bool Simulator::Integrate(State state) {
  const Robot& robot = world_.robot;
  std::ranges::fill(readings_.touching, 0);
  ReadJoints();
  for (int substep = 0; substep < world_.substeps; ++substep) {
    slots_.servo.Torques(state, substep, readings_.joint_position, readings_.joint_velocity,
                         readings_.joint_torque);
    for (int i = 0; i < robot.joint_count(); ++i) {
      data_->qfrc_applied[robot.velocity_indices[i]] = readings_.joint_torque[i];
    }
    if (probe_) probe_(*model_, *data_);
    stepper_.Step(*data_);
    if (HasDiverged()) return false;
    ReadJoints();
    ReadContacts();
  }
  return true;
}

// After a NaN MuJoCo resets the data and carries on, and when its arena is full it drops contacts.
// Either way only a warning's counter tells.
bool Simulator::HasDiverged() const {
  const auto is_plausible = [this](double speed) {
    return std::abs(speed) <= world_.divergence_speed;
  };
  return std::ranges::any_of(data_->warning, &mjWarningStat::number) ||
         !std::all_of(data_->qvel, data_->qvel + model_->nv, is_plausible);
}

void Simulator::ReadJoints() {
  const Robot& robot = world_.robot;
  for (int i = 0; i < robot.joint_count(); ++i) {
    readings_.joint_position[i] = data_->qpos[robot.position_indices[i]];
    readings_.joint_velocity[i] = data_->qvel[robot.velocity_indices[i]];
  }
}

void Simulator::ReadContacts() {
  const std::vector<bool>& owned = world_.robot.owns_geom;
  for (const mjContact& contact : std::span(data_->contact, data_->ncon)) {
    const auto [first, second] = contact.geom;
    // A flex has no geom id.
    if (contact.exclude != 0 || first < 0 || second < 0 || owned[first] == owned[second]) continue;
    readings_.touching[first] = readings_.touching[second] = 1;
  }
}

void Simulator::ReadBase() {
  const Robot& robot = world_.robot;
  const ptrdiff_t body = robot.base_body;
  const mjtNum* pose = &data_->qpos[std::max(robot.base_position_index, 0)];
  mju_copy3(readings_.base_position.data(), robot.floats() ? pose : &data_->xpos[3 * body]);
  mju_copy4(readings_.base_quaternion.data(), robot.floats() ? pose + 3 : &data_->xquat[4 * body]);
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), readings_.base_quaternion.data());
  readings_.gravity = {-rotation[6], -rotation[7], -rotation[8]};
  if (robot.floats()) {
    // A free joint's linear velocity is in the world frame, its angular velocity in the body's.
    const mjtNum* velocity = &data_->qvel[robot.base_velocity_index];
    mju_mulMatTVec3(readings_.base_linear_velocity.data(), rotation.data(), velocity);
    mju_copy3(readings_.base_angular_velocity.data(), velocity + 3);
  } else {
    std::array<mjtNum, 6> twist{};
    mj_objectVelocity(model_.get(), data_.get(), mjOBJ_XBODY, robot.base_body, twist.data(),
                      /*flg_local=*/1);
    mju_copy3(readings_.base_angular_velocity.data(), twist.data());
    mju_copy3(readings_.base_linear_velocity.data(), &twist[3]);
  }
}

void Simulator::ReadFeet(State state, double elapsed_s) {
  for (size_t i = 0; i < readings_.feet.size(); ++i) {
    const int geom = world_.robot.feet[i];
    SimulationSlots::Swing& swing = slots_.swings(state)[i];
    FootReading& foot = readings_.feet[i];
    foot = {.touching = readings_.touching[geom] != 0,
            .height_m = LowestPoint(*model_, *data_, geom)};
    if (foot.touching) {
      foot.landed_after_s = swing.has_touched * swing.air_time_s;
      foot.landed_from_m = swing.has_touched * swing.peak_m;
      swing = {.has_touched = 1};
    } else {
      swing.air_time_s += elapsed_s;
      swing.peak_m = std::max(swing.peak_m, foot.height_m);
    }
    foot.air_time_s = swing.air_time_s;
  }
}

}  // namespace landfall::sim
