#include "sim/simulator.h"

#include <algorithm>
#include <cmath>

#include "sim/engine/bullet/engine.h"
#include "sim/engine/lanes/engine.h"
#include "sim/engine/mujoco/engine.h"
#include "sim/sensing/base_readings.h"

namespace landfall::sim {
namespace {

std::unique_ptr<Engine> MakeEngine(EngineKind kind, const World& world,
                                   const SimulationSlots& slots, int lanes) {
  if (kind == EngineKind::kBullet) return std::make_unique<BulletEngine>(world, slots, lanes);
  if (kind == EngineKind::kLanes) return std::make_unique<LanesEngine>(world, slots, lanes);
  return std::make_unique<MujocoEngine>(world, slots, lanes);
}

// Clears the readings that add up over a control step.
void ClearStepReadings(Readings& readings) {
  std::ranges::fill(readings.touching, 0);
  readings.contact_peaks = {};
  readings.collided = false;
  readings.saturated_share = 0;
  for (auto* values : {&readings.contact_forces_n, &readings.touch, &readings.peak_share,
                       &readings.mean_effort, &readings.mean_square_effort})
    std::ranges::fill(*values, 0);
}

}  // namespace

Simulator::Simulator(const World& world, const SimulationSlots& slots, EngineKind engine, int lanes)
    : world_(world),
      slots_(slots),
      engine_(MakeEngine(engine, world, slots, lanes)),
      is_audited_(lanes),
      limits_targets_(lanes),
      nominal_patch_(slots.patch.size()),
      initial_physics_(slots.physics.size()) {
  for (int i = 0; i < lanes; ++i) lanes_.push_back(MakeLane(world, i));
  begun_.reserve(lanes);
  current_ = lanes_.data();
  const MutablePhysics nominal = physics();
  if (world.casts_rays) renderer_ = std::make_unique<Renderer>(nominal.model);
  world.patch.Save(nominal.model, nominal_patch_);
  std::ranges::copy(world.robot.default_qpos, nominal.data.qpos);
  mj_getState(&nominal.model, &nominal.data, initial_physics_.data(), kStoredPhysics);
}

Lane& Simulator::AttachState(int lane, State state) {
  lanes_[lane].state = state;
  return lanes_[lane];
}

void Simulator::Randomize(Lane& lane, Change randomize) {
  std::ranges::fill(lane.state.last(slots_.parameter_bytes), std::byte{0});
  slots_.servo.SetNominal(lane.state);
  if (world_.misaligns_imu) mju_unit4(slots_.imu_mount(lane.state).data());
  MutablePhysics physics = engine_->PhysicsOf(lane);
  world_.patch.Load(nominal_patch_, physics.model);
  mju_copy3(physics.model.opt.wind, world_.model->opt.wind);
  randomize(physics);
  world_.patch.Follow(physics.model);
  CompensateNominalMasses(world_, physics.model);
  if (world_.patch.has_derived_values()) mj_setConst(&physics.model, &physics.data);
  world_.patch.Save(physics.model, slots_.patch(lane.state));
}

void Simulator::Redraw(int index, State state, Change randomize) {
  Randomize(AttachState(index, state), randomize);
  engine_->Rebuild(lanes_[index]);
}

void Simulator::Reset(int index, State state, Change randomize, Change arrange) {
  Lane& lane = *(current_ = &AttachState(index, state));
  mju_copy3(lane.disturbance.wind_m_s.data(), world_.model->opt.wind);
  slots_.servo.Reset(state);
  Randomize(lane, randomize);
  MutablePhysics physics = engine_->PhysicsOf(lane);
  mj_setState(&physics.model, &physics.data, initial_physics_.data(), kStoredPhysics);
  arrange(physics);

  std::ranges::fill(lane.readings.joint_torque, 0);
  ClearStepReadings(lane.readings);
  engine_->Start(lane);
  AddEncoderOffsets(lane);
  MisalignImu(lane);
  std::ranges::fill(slots_.swings(state), SimulationSlots::Swing{});
  ReadSwings(lane, 0, /*commits=*/true);

  const Robot& robot = world_.robot;
  slots_.servo.Start(lane.readings.encoder_position,
                     robot.steps.space != policy::StepSpec::Space::kNone, state);
  for (size_t i = 0; i < robot.actuators.size(); ++i)
    slots_.motors.Start(state, robot.joints.size() + i, robot.actuators[i].default_position);
}

Disturbance& Simulator::Begin(int index, State state, std::span<const float> targets,
                              TargetSource source, Random random, bool audits) {
  Lane& lane = *begun_.emplace_back(&AttachState(index, state));
  const Channel& channel = slots_.channels(state)[0];
  const double latency_s = world_.channels[0].DrawDelay(channel, random);
  const bool is_lost = random.Uniform() < channel.loss;
  slots_.servo.Send(is_lost ? targets.first(0) : targets, latency_s, state);
  limits_targets_[index] = source == TargetSource::kController && !is_lost;
  is_audited_[index] = audits;
  lane.audits_contacts = audits || world_.audits_contacts;
  lane.has_diverged = false;
  ClearStepReadings(lane.readings);
  lane.disturbance.base_velocity_change = {};
  std::ranges::fill(lane.disturbance.forces_n, Vector3{});
  mju_copy3(lane.disturbance.wind_m_s.data(), world_.model->opt.wind);
  return lane.disturbance;
}

void Simulator::Advance(absl::FunctionRef<void(State)> sample) {
  const bool samples = world_.delays_sensors();
  const bool samples_everything = world_.delays_signals();
  for (Lane* lane : begun_) {
    engine_->Load(*lane);
    AddEncoderOffsets(*lane);
    if (limits_targets_[lane->index]) {
      slots_.servo.LimitSent(lane->readings.encoder_position, lane->readings.joint_velocity,
                             lane->state);
    }
  }
  for (int substep = 0; substep < world_.substeps; ++substep) {
    for (Lane* lane : begun_) {
      if (!lane->has_diverged) Actuate(*lane, substep);
    }
    engine_->Advance(begun_, substep);
    for (Lane* lane : begun_) {
      if (lane->has_diverged) continue;
      AfterPhysicsStep(*lane);
      if (!samples) continue;
      current_ = lane;
      engine_->ReadBodies(*lane, samples_everything);
      MisalignImu(*lane);
      if (samples_everything)
        ReadSwings(*lane, (substep + 1) * slots_.timestep_s, /*commits=*/false);
      sample(lane->state);
    }
  }
  begun_.clear();
}

bool Simulator::Finish(int index) {
  Lane& lane = *(current_ = &lanes_[index]);
  if (lane.has_diverged) return false;
  engine_->Store(lane);
  engine_->ReadBodies(lane, /*everything=*/!world_.delays_signals());
  MisalignImu(lane);
  ReadSwings(lane, world_.period_s(), /*commits=*/true);
  return true;
}

MutablePhysics Simulator::Open() {
  const MutablePhysics open = physics();
  mj_setState(&open.model, &open.data, slots_.physics(current_->state).data(), kStoredPhysics);
  mj_kinematics(&open.model, &open.data);
  return open;
}

void Simulator::Commit() {
  engine_->Start(*current_);
  AddEncoderOffsets(*current_);
  MisalignImu(*current_);
}

void Simulator::Actuate(Lane& lane, int substep) {
  Readings& readings = lane.readings;
  slots_.servo.Torques(lane.state, substep, readings.encoder_position, readings.joint_velocity,
                       lane.efforts);
  const MotorStep step = slots_.MotorStepOf(lane.state, readings.encoder_position,
                                            readings.joint_velocity, lane.efforts);
  if (is_audited_[lane.index] || world_.audits_torques) AuditTorques(lane, step);
  slots_.Deliver(lane.state, step);
  std::copy_n(lane.efforts.begin(), readings.joint_torque.size(), readings.joint_torque.begin());
  const std::span<const double> per_torque = slots_.motors.Values(kLoadFriction, lane.state);
  for (size_t i = 0; i < lane.added_friction.size(); ++i)
    lane.added_friction[i] = per_torque[i] * std::abs(lane.efforts[i]);
}

void Simulator::AuditTorques(Lane& lane, const MotorStep& step) const {
  const std::span<const double> gravity = slots_.servo.GravityTorques(lane.state);
  const size_t joints = step.velocities.size();
  for (size_t i = 0; i < joints; ++i) {
    // The threshold is just under the limit, since a torque is the weighted mean of two.
    if (std::abs(step.torques[i] + (gravity.empty() ? 0 : gravity[i])) >=
            0.999 * step.torque_limits[i] ||
        slots_.motors.Saturates(lane.state, step, i)) {
      lane.readings.saturated_share += 1.0 / static_cast<double>(joints * world_.substeps);
      lane.readings.peak_share[i] += 1.0 / world_.substeps;
    }
  }
}

void Simulator::AfterPhysicsStep(Lane& lane) {
  Readings& readings = lane.readings;
  for (const int i : world_.robot.lifting_joints)
    readings.joint_torque[i] += slots_.servo.GravityTorques(lane.state)[i] =
        lane.gravity_torques[i];
  AddEncoderOffsets(lane);
  for (size_t i = 0; is_audited_[lane.index] && i < lane.efforts.size(); ++i) {
    // A joint's effort includes what compensates gravity.
    const double effort =
        i < readings.joint_torque.size() ? readings.joint_torque[i] : lane.efforts[i];
    readings.mean_effort[i] += effort / world_.substeps;
    readings.mean_square_effort[i] += effort * effort / world_.substeps;
  }
}

void Simulator::AddEncoderOffsets(Lane& lane) const {
  const std::span<const double> offsets = slots_.motors.Values(kZeroOffset, lane.state);
  std::vector<double>& positions = lane.readings.encoder_position;
  for (size_t i = 0; !offsets.empty() && i < positions.size(); ++i) positions[i] += offsets[i];
}

void Simulator::MisalignImu(Lane& lane) const {
  if (world_.misaligns_imu) TurnImu(slots_.imu_mount(lane.state).data(), lane.readings);
}

void Simulator::ReadSwings(Lane& lane, double elapsed_s, bool commits) const {
  Readings& readings = lane.readings;
  for (size_t i = 0; i < readings.feet.size(); ++i) {
    SimulationSlots::Swing swing = slots_.swings(lane.state)[i];
    FootReading& foot = readings.feet[i];
    foot = {.touching =
                std::ranges::any_of(world_.robot.feet[i].geoms,
                                    [&readings](int geom) { return readings.touching[geom] != 0; }),
            .height_m = foot.height_m};
    if (foot.touching) {
      foot.landed_after_s = swing.has_touched * swing.air_time_s;
      foot.landed_from_m = swing.has_touched * swing.peak_m;
      swing = {.has_touched = 1};
    } else {
      foot.lifted = swing.has_touched != 0 && swing.air_time_s == 0;
      swing.air_time_s += elapsed_s;
      swing.peak_m = std::max(swing.peak_m, foot.height_m);
    }
    foot.air_time_s = swing.air_time_s;
    if (commits) slots_.swings(lane.state)[i] = swing;
  }
}

}  // namespace landfall::sim
