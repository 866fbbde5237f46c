#include "sim/simulator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/engine/bullet/engine.h"
#include "sim/sensing/contact_audit.h"

namespace landfall::sim {
namespace {

// Controls and applied forces are left out: each step sets those that it uses.
constexpr int kSwappedState =
    mjSTATE_INTEGRATION & ~(mjSTATE_CTRL | mjSTATE_QFRC_APPLIED | mjSTATE_XFRC_APPLIED);

void ClearWarnings(mjData& data) {
  for (mjWarningStat& warning : data.warning) warning.number = 0;
}

// Where a model routes its gravity compensation through the actuators, that counts against the
// torque limit, though it is nothing that the robot's own controller promises.
std::vector<policy::JointSpec> ServoSpecs(const Robot& robot) {
  std::vector<policy::JointSpec> specs = robot.Outputs();
  for (const int joint : robot.lifting_joints) specs[joint].compensates_gravity = true;
  return specs;
}

// Expresses the readings of a sensor in a frame that is turned against its own.
void TurnImu(const double* turn, Readings& readings) {
  std::array<mjtNum, 9> rotation{};
  mju_mulQuat(readings.imu_quaternion.data(), readings.imu_quaternion.data(), turn);
  mju_quat2Mat(rotation.data(), turn);
  mju_mulMatTVec3(readings.imu_angular_velocity.data(), rotation.data(),
                  readings.imu_angular_velocity.data());
}

}  // namespace

SimulationSlots::SimulationSlots(const World& world, StateLayout& layout)
    : servo(ServoSpecs(world.robot), world.model->opt.timestep, world.substeps,
            world.channels[0].max_age_s, layout),
      motors(world.motor_parameters, world.robot.Outputs().size(), world.model->opt.timestep,
             layout),
      network(world.robot.actuator_network, layout),
      channels(layout.AddDrawn<Channel>(world.delays_sensors() ? world.channels.size() : 1)),
      imu_mount(layout.AddDrawn<double>(world.misaligns_imu ? 4 : 0)),
      fault_scale(layout.AddDrawn<double>(world.scales_sensor_faults ? 1 : 0)),
      lighting(layout.AddDrawn<Looks::Lighting>(world.has_cameras() ? 1 : 0)),
      lenses(layout.AddDrawn<Looks::Lens>(world.has_cameras() ? world.channels.size() : 0)),
      textures(layout.AddDrawn<double>(world.has_cameras() ? world.model->ngeom : 0)),
      physics(layout.Add<double>(mj_stateSize(world.model.get(), kSwappedState))),
      patch(layout.AddDrawn<double>(world.patch.size())),
      swings(layout.Add<Swing>(world.robot.feet.size())),
      drawn(layout.drawn()),
      bytes(layout.bytes()) {}

Simulator::Simulator(const World& world, const SimulationSlots& slots, EngineKind engine)
    : world_(world),
      slots_(slots),
      model_(mj_copyModel(nullptr, world.model.get())),
      data_(mj_makeData(model_.get())),
      stepper_(*model_, world.solver),
      engine_(engine),
      renderer_(world.has_cameras() ? std::make_unique<Renderer>(*model_) : nullptr),
      ground_(*model_, *data_, model_->body_rootid[world.robot.base_body]),
      nominal_patch_(slots.patch.size()),
      initial_physics_(slots.physics.size()),
      idle_friction_(world.robot.joints.size()),
      efforts_(world.robot.Outputs().size()),
      spare_state_(slots.bytes) {
  const Robot& robot = world.robot;
  world.patch.Save(*model_, nominal_patch_);
  std::ranges::copy(robot.default_qpos, data_->qpos);
  mj_getState(model_.get(), data_.get(), initial_physics_.data(), kSwappedState);
  readings_.joint_position.resize(robot.joints.size());
  readings_.encoder_position.resize(robot.joints.size());
  readings_.joint_velocity.resize(robot.joints.size());
  readings_.joint_torque.resize(robot.joints.size());
  readings_.touching.resize(model_->ngeom);
  readings_.feet.resize(robot.feet.size());
  readings_.peak_share.resize(efforts_.size());
  readings_.mean_effort.resize(efforts_.size());
  readings_.mean_square_effort.resize(efforts_.size());
  world.requests.Size(readings_);
}

Simulator::~Simulator() = default;

void Simulator::Randomize(State state, absl::FunctionRef<void(MutablePhysics&)> randomize) {
  slots_.servo.Reset(state);
  if (world_.misaligns_imu) mju_unit4(slots_.imu_mount(state).data());
  MutablePhysics physics = PhysicsOf(state);
  world_.patch.Load(nominal_patch_, *model_);
  randomize(physics);
  if (world_.robot.compensates_gravity) CompensateNominalMasses();
  if (world_.patch.has_derived_values()) mj_setConst(model_.get(), data_.get());
  world_.patch.Save(*model_, slots_.patch(state));
}

void Simulator::Redraw(State state, absl::FunctionRef<void(MutablePhysics&)> randomize) {
  const State drawn = spare_state_;
  std::ranges::fill(drawn, std::byte{0});
  Randomize(drawn, randomize);
  for (const Slot<std::byte>& slot : slots_.drawn)
    std::ranges::copy(slot(drawn), slot(state).begin());
  if (engine_ != EngineKind::kBullet) return;
  mj_setState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);
  mj_fwdKinematics(model_.get(), data_.get());
  bullet_ = std::make_unique<bullet::Engine>(*model_, *data_);
}

void Simulator::Reset(State state, absl::FunctionRef<void(MutablePhysics&)> randomize,
                      absl::FunctionRef<void(MutablePhysics&)> arrange) {
  Randomize(state, randomize);
  MutablePhysics physics = PhysicsOf(state);
  mj_setState(model_.get(), data_.get(), initial_physics_.data(), kSwappedState);
  arrange(physics);
  mj_getState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);

  mj_kinematics(model_.get(), data_.get());
  mj_comPos(model_.get(), data_.get());
  mj_comVel(model_.get(), data_.get());
  std::ranges::fill(readings_.joint_torque, 0);
  ClearStepReadings();
  std::ranges::fill(slots_.swings(state), SimulationSlots::Swing{});
  ReadJoints(state);
  ReadBase(state);
  ReadFeet(state, 0);
  mju_copy3(model_->opt.wind, world_.model->opt.wind);
  world_.requests.ReadAtStart(*model_, *data_, ground_, readings_);

  if (engine_ == EngineKind::kBullet) bullet_ = std::make_unique<bullet::Engine>(*model_, *data_);
  const Robot& robot = world_.robot;
  slots_.servo.Start(readings_.encoder_position,
                     robot.steps.space != policy::StepSpec::Space::kNone, state);
  for (size_t i = 0; i < robot.actuators.size(); ++i)
    slots_.motors.Start(state, robot.joints.size() + i, robot.actuators[i].default_position);
}

// The robot's controller knows only the nominal masses. MuJoCo lifts a share of the actual ones.
void Simulator::CompensateNominalMasses() {
  const mjModel& nominal = *world_.model;
  for (int body = 1; body < nominal.nbody; ++body) {
    if (nominal.body_mass[body] > 0)
      model_->body_gravcomp[body] =
          nominal.body_gravcomp[body] * nominal.body_mass[body] / model_->body_mass[body];
  }
}

void Simulator::NoteGravityTorques(State state) {
  const std::vector<int>& dofs = world_.robot.velocity_indices;
  for (const int i : world_.robot.lifting_joints) {
    readings_.joint_torque[i] += slots_.servo.GravityTorques(state)[i] =
        data_->qfrc_gravcomp[dofs[i]];
  }
}

bool Simulator::Step(State state, std::span<const float> targets, StepHooks hooks) {
  const Channel& channel = slots_.channels(state)[0];
  const double latency_s = world_.channels[0].DrawDelay(channel, hooks.random);
  slots_.servo.Send(hooks.random.Uniform() < channel.loss ? targets.first(0) : targets, latency_s,
                    state);
  world_.patch.Load(slots_.patch(state), *model_);
  mj_setState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);
  if (world_.robot.compensates_gravity) CompensateNominalMasses();
  if (world_.is_disturbed) {
    std::fill_n(data_->xfrc_applied, 6 * model_->nbody, 0);
    mju_copy3(model_->opt.wind, world_.model->opt.wind);
    MutablePhysics physics = PhysicsOf(state);
    hooks.disturb(physics);
  }
  ClearWarnings(*data_);
  try {
    if (!Integrate(state, hooks)) return false;
  } catch (const MujocoError&) {
    mj_resetData(model_.get(), data_.get());
    return false;
  }
  mj_getState(model_.get(), data_.get(), slots_.physics(state).data(), kSwappedState);
  ReadBase(state);
  ReadFeet(state, world_.period_s());
  if (!world_.delays_signals()) world_.requests.Read(*model_, *data_, ground_, readings_);
  return true;
}

bool Simulator::Integrate(State state, const StepHooks& hooks) {
  const bool samples = world_.delays_sensors();
  const bool samples_requests = world_.delays_signals();
  ClearStepReadings();
  ReadJoints(state);
  for (int substep = 0; substep < world_.substeps; ++substep) {
    Actuate(state, substep, hooks.audits || world_.audits_torques);
    if (probe_) probe_(*model_, *data_);
    bullet_ == nullptr ? stepper_.Step(*data_) : bullet_->Step(*data_);
    if (HasDiverged()) return false;
    NoteGravityTorques(state);
    ReadJoints(state);
    ReadContacts(substep, hooks.audits || world_.audits_contacts);
    if (hooks.audits) NoteEfforts();
    if (samples) {
      ReadBase(state);
      if (samples_requests) world_.requests.Read(*model_, *data_, ground_, readings_);
      hooks.sample();
    }
  }
  return true;
}

void Simulator::Actuate(State state, int substep, bool audits) {
  const std::vector<int>& dofs = world_.robot.velocity_indices;
  const std::span<double> torques = efforts_;
  const std::span<const double> limits = slots_.servo.Settings(state).torque_limit;
  slots_.servo.Torques(state, substep, readings_.encoder_position, readings_.joint_velocity,
                       torques);
  const std::span<const double> gravity = slots_.servo.GravityTorques(state);
  for (size_t i = 0; audits && i < dofs.size(); ++i) {
    // Not quite 1, since a torque is the weighted mean of two.
    if (std::abs(torques[i] + (gravity.empty() ? 0 : gravity[i])) >= 0.999 * limits[i] ||
        slots_.motors.IsTooFastFor(torques[i], readings_.joint_velocity[i], i, state)) {
      readings_.saturated_share += 1.0 / static_cast<double>(dofs.size() * world_.substeps);
      readings_.peak_share[i] += 1.0 / world_.substeps;
    }
  }
  slots_.Deliver(state, readings_.joint_velocity, torques);
  for (size_t i = 0; i < dofs.size(); ++i)
    data_->qfrc_applied[dofs[i]] = readings_.joint_torque[i] = torques[i];
  const std::vector<int>& controls = world_.robot.control_indices;
  for (size_t i = 0; i < controls.size(); ++i) data_->ctrl[controls[i]] = torques[dofs.size() + i];

  // As MuJoCo's own friction, so that it can hold a joint still.
  const std::span<const double> load_friction = slots_.motors.Values(Motors::kLoadFriction, state);
  for (size_t i = 0; !load_friction.empty() && i < dofs.size(); ++i) {
    if (substep == 0) idle_friction_[i] = model_->dof_frictionloss[dofs[i]];
    model_->dof_frictionloss[dofs[i]] = idle_friction_[i] + load_friction[i] * std::abs(torques[i]);
  }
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

void Simulator::ClearStepReadings() {
  std::ranges::fill(readings_.touching, 0);
  readings_.contact_peaks = {};
  readings_.collided = false;
  std::ranges::fill(readings_.contact_forces_n, 0);
  std::ranges::fill(readings_.touch, 0);
  readings_.saturated_share = 0;
  std::ranges::fill(readings_.peak_share, 0);
  std::ranges::fill(readings_.mean_effort, 0);
  std::ranges::fill(readings_.mean_square_effort, 0);
}

void Simulator::ReadJoints(State state) {
  const Robot& robot = world_.robot;
  for (int i = 0; i < robot.joint_count(); ++i) {
    readings_.encoder_position[i] = readings_.joint_position[i] =
        data_->qpos[robot.position_indices[i]];
    readings_.joint_velocity[i] = data_->qvel[robot.velocity_indices[i]];
  }
  const std::span<const double> offsets = slots_.motors.Values(Motors::kZeroOffset, state);
  for (size_t i = 0; !offsets.empty() && i < robot.joints.size(); ++i)
    readings_.encoder_position[i] += offsets[i];
  for (const auto& [joint, index] : robot.play)
    readings_.joint_position[joint] += data_->qpos[index];
}

void Simulator::NoteEfforts() {
  for (size_t i = 0; i < efforts_.size(); ++i) {
    // A joint's includes what compensates gravity.
    const double effort =
        i < readings_.joint_torque.size() ? readings_.joint_torque[i] : efforts_[i];
    readings_.mean_effort[i] += effort / world_.substeps;
    readings_.mean_square_effort[i] += effort * effort / world_.substeps;
  }
}

void Simulator::ReadContacts(int substep, bool audits) {
  const Contacts contacts = bullet_ != nullptr
                                ? bullet_->contacts(*data_)
                                : Contacts{*model_, *data_, std::span(data_->contact, data_->ncon)};
  for (const mjContact& contact : contacts.list) {
    if (IsRobotsContact(contact, world_.robot))
      readings_.touching[contact.geom[0]] = readings_.touching[contact.geom[1]] = 1;
    readings_.collided = readings_.collided || InvolvesRobot(contact, world_.robot);
  }

  if (audits) AuditContacts(contacts, world_.robot, readings_.contact_peaks);
  if (world_.requests.has_contacts())
    world_.requests.ReadContacts(contacts, 1.0 / (substep + 1), readings_);
}

void Simulator::ReadBase(State state) {
  const Robot& robot = world_.robot;
  const ptrdiff_t body = robot.base_body;
  const mjtNum* pose = &data_->qpos[std::max(robot.base_position_index, 0)];
  mju_copy3(readings_.base_position.data(), robot.floats() ? pose : &data_->xpos[3 * body]);
  mju_copy4(readings_.base_quaternion.data(), robot.floats() ? pose + 3 : &data_->xquat[4 * body]);
  const Vector3& position = readings_.base_position;
  readings_.base_height_m = position[2] - ground_.HeightUnder(position);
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
  ReadImu(state);
}

void Simulator::ReadImu(State state) {
  const Imu& imu = world_.robot.imu;
  if (imu.is_jointed) {
    readings_.imu_quaternion = imu.frame.PoseIn(*data_).quaternion;
    std::array<mjtNum, 6> twist{};
    mj_objectVelocity(model_.get(), data_.get(), imu.frame.type, imu.frame.id, twist.data(),
                      /*flg_local=*/1);
    mju_copy3(readings_.imu_angular_velocity.data(), twist.data());
  } else {
    readings_.imu_quaternion = readings_.base_quaternion;
    readings_.imu_angular_velocity = readings_.base_angular_velocity;
    if (imu.turn) TurnImu(imu.turn->data(), readings_);
  }
  if (world_.misaligns_imu) TurnImu(slots_.imu_mount(state).data(), readings_);
}

void Simulator::ReadFeet(State state, double elapsed_s) {
  for (size_t i = 0; i < readings_.feet.size(); ++i) {
    SimulationSlots::Swing& swing = slots_.swings(state)[i];
    FootReading& foot = readings_.feet[i];
    foot = {.height_m = std::numeric_limits<double>::infinity()};
    for (const int geom : world_.robot.feet[i].geoms) {
      foot.touching = foot.touching || readings_.touching[geom] != 0;
      foot.height_m = std::min(foot.height_m, ground_.Clearance(geom));
    }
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
  }
}

}  // namespace landfall::sim
