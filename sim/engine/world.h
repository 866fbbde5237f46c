// What a compiled task asks of the simulation, and where that keeps each environment's values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sim/actuation/motor.h"
#include "sim/actuation/servo.h"
#include "sim/engine/engine_kind.h"
#include "sim/model/handles.h"
#include "sim/model/model.h"
#include "sim/model/model_patch.h"
#include "sim/model/objects.h"
#include "sim/model/robot.h"
#include "sim/model/soft_objects.h"
#include "sim/model/state.h"
#include "sim/readings.h"
#include "sim/render/camera.h"
#include "sim/sensing/channel.h"
#include "sim/sensing/reading_requests.h"

namespace landfall::sim {

// The values of `physics.solver`.
enum class SolverKind : uint8_t { kMujoco, kSparse };

// What the simulators of all threads share. It is fixed once the task is compiled.
struct World {
  // The nominal model, which is never changed.
  ModelPtr model;
  Robot robot;
  std::vector<MeshSet> mesh_sets;
  std::vector<SoftObject> soft_objects;
  SolverKind solver = SolverKind::kMujoco;
  // Physics steps per control step.
  int substeps = 1;
  double divergence_speed = 0;

  // The rest is what the task's terms have asked for. A feature that no term asks for costs
  // nothing.
  ModelPatch patch;
  // If a randomizer asks for any edits, the model is compiled again and the randomizers are bound
  // anew.
  std::vector<ModelEdit> edits;
  std::vector<ChannelSpec> channels;
  ReadingRequests requests;
  std::vector<const MotorEffect*> motor_effects;
  std::vector<int> joints_with_play;
  // The highest contact impedance that a randomizer can draw.
  double drawn_impedance = 0;
  std::vector<Lidar> lidars;
  // Whether there is a camera, a gel or a lidar.
  bool casts_rays = false;
  bool misaligns_imu = false;
  bool scales_sensor_faults = false;
  bool is_disturbed = false;
  bool audits_contacts = false;
  bool audits_torques = false;

  [[nodiscard]] bool delays_sensors() const {
    return std::ranges::any_of(std::span(channels).subspan(1), &ChannelSpec::is_randomized);
  }
  // Whether one of the experiment's own signals is delayed. If so, all readings are taken after
  // every physics step.
  [[nodiscard]] bool delays_signals() const {
    return std::ranges::any_of(std::span(channels).subspan(kChannelNames.size()),
                               &ChannelSpec::is_randomized);
  }
  [[nodiscard]] bool has_cameras() const {
    return std::ranges::any_of(channels, &ChannelSpec::is_camera);
  }
  [[nodiscard]] bool has_gels() const {
    return std::ranges::any_of(channels, &ChannelSpec::is_gel);
  }
  [[nodiscard]] bool has_soft_bodies() const { return !soft_objects.empty() || model->nflex > 0; }
  [[nodiscard]] double period_s() const { return substeps * model->opt.timestep; }
};

// The parts of mjData that an environment's state holds. Controls and applied forces are left out,
// since each step sets those that it uses.
inline constexpr int kStoredPhysics =
    mjSTATE_INTEGRATION & ~(mjSTATE_CTRL | mjSTATE_QFRC_APPLIED | mjSTATE_XFRC_APPLIED);

inline constexpr std::string_view kPatchLabel = "model_patch";

// Where the simulation keeps its part of an environment's state.
struct SimulationSlots {
  struct Swing {
    double air_time_s;
    double peak_m;
    // It is 0 until the foot has first touched, since the drop at the start is no swing.
    double has_touched;
  };

  SimulationSlots(const World& world, StateLayout& layout);

  [[nodiscard]] MotorStep MotorStepOf(State state, std::span<const double> positions,
                                      std::span<const double> velocities,
                                      std::span<double> torques) const {
    return {timestep_s, servo.Settings(state).torque_limit, positions, velocities, torques};
  }

  // Turns the servos' torques into those at the joints, for one physics step.
  void Deliver(State state, const MotorStep& step) const {
    motors.Drive(state, step);
    network.Correct(state, step.velocities, step.torques);
  }

  [[nodiscard]] Looks LooksOf(State state) const {
    return {lighting(state), lenses(state), textures(state), gels(state)};
  }

  double timestep_s;
  Servo servo;
  Motors motors;
  ActuatorNetwork network;
  // The channels' settings. Only the action's channel is stored unless a sensor's is randomized.
  Slot<Channel> channels;
  // The quaternion w x y z from the IMU to its mount. It is empty if the IMU is not misaligned.
  Slot<double> imu_mount;
  // The episode's factor on the sensors' errors. It is empty if no randomizer scales them.
  Slot<double> fault_scale;
  // These four are empty if there is no camera or gel that reads them.
  Slot<Looks::Lighting> lighting;
  Slot<Looks::Lens> lenses;
  Slot<double> textures;
  Slot<GelLook> gels;
  // MuJoCo's state, as mj_getState writes it for kStoredPhysics.
  Slot<double> physics;
  Slot<double> patch;
  Slot<Swing> swings;
  // All of the episode's parameters lie in this many of the state's last bytes.
  size_t parameter_bytes;
};

// One environment in MuJoCo's own structures, as randomizers and events may change it at the start
// of an episode. Only the arrays in the world's patch may be written in `model`.
struct MutablePhysics {
  [[nodiscard]] ServoSettings servo() const { return slots.servo.Settings(state); }
  [[nodiscard]] std::span<double> motor(const MotorEffect& effect, size_t parameter = 0) const {
    return slots.motors.Values(effect, state, parameter);
  }

  mjModel& model;
  mjData& data;
  const Robot& robot;
  const SimulationSlots& slots;
  State state;
  const Ground& ground;
};

// The robot's controller knows only the nominal masses, while MuJoCo lifts a share of those in
// `model`. This sets each share so that the nominal weight is lifted.
void CompensateNominalMasses(const World& world, mjModel& model);

// What acts on an environment from outside during one control step, all in the world frame.
struct Disturbance {
  // An instant change of the velocity of the free joint that carries the base.
  Vector3 base_velocity_change{};
  // The force on each body, at its centre of mass. It is empty unless the world is disturbed.
  std::vector<Vector3> forces_n;
  // The wind, which starts each step as the model's own.
  Vector3 wind_m_s{};
};

}  // namespace landfall::sim
