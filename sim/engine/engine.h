#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/engine/world.h"

namespace landfall::sim {

// One environment's place in a batch, and all that passes between the simulator and the engine for
// it.
struct Lane {
  int index = 0;
  State state;

  // The simulator sets these fields. `disturbance` and `audits_contacts` hold for a whole control
  // step.
  Disturbance disturbance;
  bool audits_contacts = false;
  // By joint and then by actuator: the torque or the control for the next physics step.
  std::vector<double> efforts;
  // By joint: Coulomb friction beyond the joint's own, for that step. It is empty if there is none.
  std::vector<double> added_friction;

  // The engine sets these fields. Its readings are of perfect sensors: no offset, misalignment or
  // history.
  Readings readings;
  // By joint: what the model's gravity compensation applied in the last physics step.
  std::vector<double> gravity_torques;
  // Once it is set, the lane's state and readings mean nothing until the next episode.
  bool has_diverged = false;
};

// A lane without a state, whose arrays have the sizes that the world needs.
Lane MakeLane(const World& world, int index);

// A physics engine, which advances a batch of environments together. Terms and randomizers never
// see its own structures while it steps. An environment's result must not depend on its lane or on
// the other lanes. No call allocates, except that an engine may do so in Start and Rebuild. Use one
// per thread.
class Engine {
 public:
  // A probe is called before each physics step, with the controls set.
  using Probe = std::function<void(const mjModel&, const mjData&)>;

  virtual ~Engine() = default;

  // The lane's environment in MuJoCo's structures, for resets, cameras and checks. It is valid
  // until the next call for another lane.
  virtual MutablePhysics PhysicsOf(const Lane& lane) = 0;

  // Starts an episode from the model and the pose that PhysicsOf holds. It stores the pose in the
  // lane's state, and takes all readings.
  virtual void Start(Lane& lane) = 0;
  // Updates whatever the engine has built from the lane's parameters, after a draw in mid-episode
  // has changed them.
  virtual void Rebuild(Lane& lane) = 0;

  // Begins a control step: loads the lane's parameters, dynamic state and disturbance, and reads
  // its joints.
  virtual void Load(Lane& lane) = 0;
  // Takes physics step number `substep` of the control step in every lane that has not diverged,
  // and reads their joints and contacts.
  virtual void Advance(std::span<Lane* const> lanes, int substep) = 0;
  // Reads the base and the IMU. With `everything`, it also reads the feet's heights and what the
  // world's terms have requested.
  virtual void ReadBodies(Lane& lane, bool everything) = 0;
  // Ends a control step: stores the dynamic state.
  virtual void Store(Lane& lane) = 0;

  // Sets the probe, for checks and benchmarks that watch each physics step.
  virtual void SetProbe(Probe probe) = 0;
};

}  // namespace landfall::sim
