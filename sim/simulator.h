#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sim/actuation/motor.h"
#include "sim/actuation/servo.h"
#include "sim/engine/mujoco/stepper.h"
#include "sim/model/handles.h"
#include "sim/model/model.h"
#include "sim/model/model_patch.h"
#include "sim/model/robot.h"
#include "sim/readings.h"
#include "sim/render/camera.h"
#include "sim/sensing/channel.h"
#include "sim/sensing/contacts.h"
#include "sim/sensing/reading_requests.h"
#include "sim/state.h"

namespace landfall::sim {

namespace bullet {
class Engine;
}

enum class EngineKind : uint8_t { kMujoco, kBullet };

// What the simulators of all threads share. Fixed once the task is compiled.
struct World {
  // The nominal model, which is never changed.
  ModelPtr model;
  Robot robot;
  SolverKind solver = SolverKind::kMujoco;
  // Physics steps per control step.
  int substeps = 1;
  double divergence_speed = 0;

  // What the task's terms have asked for. The rest costs nothing.
  ModelPatch patch;
  // If a randomizer asks for any, the model is compiled again and the randomizers are bound anew.
  std::vector<ModelEdit> edits;
  std::vector<ChannelSpec> channels;
  ReadingRequests requests;
  Motors::Used motor_parameters;
  std::vector<int> joints_with_play;
  bool misaligns_imu = false;
  bool scales_sensor_faults = false;
  bool is_disturbed = false;
  bool audits_contacts = false;
  bool audits_torques = false;

  [[nodiscard]] bool delays_sensors() const {
    return std::ranges::any_of(std::span(channels).subspan(1), &ChannelSpec::is_randomized);
  }
  // If so, the requests are read after every physics step.
  [[nodiscard]] bool delays_signals() const {
    return std::ranges::any_of(std::span(channels).subspan(kChannelNames.size()),
                               &ChannelSpec::is_randomized);
  }
  [[nodiscard]] bool has_cameras() const {
    return std::ranges::any_of(channels, &ChannelSpec::is_camera);
  }
  [[nodiscard]] double period_s() const { return substeps * model->opt.timestep; }
};

// Where the simulation keeps its part of an environment's state.
struct SimulationSlots {
  struct Swing {
    double air_time_s;
    double peak_m;
    // 0 until the foot has first touched: the drop at the start is no swing.
    double has_touched;
  };

  SimulationSlots(const World& world, StateLayout& layout);

  // Turns the servos' `torques` into those at the joints, for one physics step.
  void Deliver(State state, std::span<const double> velocities, std::span<double> torques) const {
    motors.Drive(state, servo.Settings(state).torque_limit, velocities, torques);
    network.Correct(state, velocities, torques);
  }

  [[nodiscard]] Looks LooksOf(State state) const {
    return {lighting(state), lenses(state), textures(state)};
  }

  Servo servo;
  Motors motors;
  ActuatorNetwork network;
  // Only the action's, unless a sensor's is randomized.
  Slot<Channel> channels;
  // w x y z, IMU to base. Empty if it is not misaligned.
  Slot<double> imu_mount;
  // Empty if sensors' faults are as stated.
  Slot<double> fault_scale;
  // These three are empty if there is no camera.
  Slot<Looks::Lighting> lighting;
  Slot<Looks::Lens> lenses;
  Slot<double> textures;
  Slot<double> physics;
  Slot<double> patch;
  Slot<Swing> swings;
  // Those of them that randomizers set.
  std::vector<Slot<std::byte>> drawn;
  // All of them lie within this many bytes from the state's start.
  size_t bytes;
};

// What randomizers and events may change. Only the arrays in the world's patch may be written in
// `model`, and during a step the wind.
struct MutablePhysics {
  [[nodiscard]] ServoSettings servo() const { return slots.servo.Settings(state); }
  [[nodiscard]] std::span<double> motor(Motors::Parameter parameter) const {
    return slots.motors.Values(parameter, state);
  }

  mjModel& model;
  mjData& data;
  const Robot& robot;
  const SimulationSlots& slots;
  State state;
  const Ground& ground;
};

// What a control step needs from the environment.
struct StepHooks {
  // For the action's channel.
  Random random;
  // If the world is disturbed: called first, with no outside force or wind yet.
  absl::FunctionRef<void(MutablePhysics&)> disturb;
  // If it delays sensors: called after each physics step, with the joints' and the base's readings.
  absl::FunctionRef<void()> sample;
  // Audit the contacts and the efforts, even if no term needs that.
  bool audits = false;
};

// Steps any number of environments, one at a time, through one mjModel and one mjData. Nothing
// carries over from one call to the next except through the State. Use one per thread.
class Simulator {
 public:
  // Called before each physics step, with the controls set.
  using Probe = std::function<void(const mjModel&, const mjData&)>;

  // Both must outlive it. Bullet remembers contacts, so with it only the state that was last reset
  // may be stepped.
  Simulator(const World& world, const SimulationSlots& slots,
            EngineKind engine = EngineKind::kMujoco);
  ~Simulator();

  // Starts from the nominal model, lets `randomize` change it, puts the robot in its default pose
  // and lets `arrange` change that.
  void Reset(State state, absl::FunctionRef<void(MutablePhysics&)> randomize,
             absl::FunctionRef<void(MutablePhysics&)> arrange);

  // In mid-episode, between steps: takes on what `randomize` makes of the nominal model, and keeps
  // the motion and the messages on their way.
  void Redraw(State state, absl::FunctionRef<void(MutablePhysics&)> randomize);

  // One control period. Returns false if the physics diverged; then the state needs a Reset and
  // the readings mean nothing.
  [[nodiscard]] bool Step(State state, std::span<const float> targets, StepHooks hooks);

  // Of the environment that was last reset or stepped.
  [[nodiscard]] const Readings& readings() const { return readings_; }

  // `state` must be the one in hand, or last reset.
  MutablePhysics PhysicsOf(State state) {
    return {*model_, *data_, world_.robot, slots_, state, ground_};
  }

  // Of the model as that environment has it. Null if there is no camera.
  [[nodiscard]] Renderer* renderer() const { return renderer_.get(); }

  // For checks and benchmarks that follow the physics.
  void set_probe(Probe probe) { probe_ = std::move(probe); }

 private:
  void Randomize(State state, absl::FunctionRef<void(MutablePhysics&)> randomize);
  bool Integrate(State state, const StepHooks& hooks);
  void Actuate(State state, int substep, bool audits);
  [[nodiscard]] bool HasDiverged() const;
  void CompensateNominalMasses();
  void NoteGravityTorques(State state);
  void ClearStepReadings();
  void ReadJoints(State state);
  void ReadContacts(int substep, bool audits);
  void NoteEfforts();
  void ReadBase(State state);
  void ReadImu(State state);
  void ReadFeet(State state, double elapsed_s);

  const World& world_;
  const SimulationSlots& slots_;
  ModelPtr model_;
  DataPtr data_;
  Stepper stepper_;
  EngineKind engine_;
  // Built at each reset, from the model as it was drawn.
  std::unique_ptr<bullet::Engine> bullet_;
  std::unique_ptr<Renderer> renderer_;
  Ground ground_;
  std::vector<double> nominal_patch_;
  std::vector<double> initial_physics_;
  // By driven joint: the Coulomb friction without load, of the environment in hand.
  std::vector<double> idle_friction_;
  // By joint and then by actuator: the torque or the control of the physics step in hand.
  std::vector<double> efforts_;
  // For Redraw.
  std::vector<std::byte> spare_state_;
  Readings readings_;
  Probe probe_;
};

}  // namespace landfall::sim
