#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller_spec.h"
#include "policy/controller/interpolator.h"
#include "sim/model/state.h"

namespace landfall::sim {

// One episode's gains and torque limits, with a value for each joint.
struct ServoSettings {
  std::span<double> kp;
  std::span<double> kd;
  std::span<double> torque_limit;
};

// The joints' PD controllers with their limits, and the delay line that carries targets to them.
// Actuators follow the joints, and their controls are only passed on. Immutable; what differs
// between environments is in their states.
class Servo {
 public:
  Servo(std::vector<policy::JointSpec> joints, double timestep_s, int substeps,
        double max_latency_s, StateLayout& layout);

  // Gives the episode the settings of the joints' specs, before any randomizer changes them.
  void SetNominal(State state) const;

  // Fills the delay line with the targets of a zero action.
  void Reset(State state) const;

  // Call it once the joints are at their starting `positions`. With `holds`, these replace the
  // position targets in the delay line.
  void Start(std::span<const double> positions, bool holds, State state) const;

  // By joint, if gravity is compensated: the torque that takes up part of the limit.
  [[nodiscard]] std::span<double> GravityTorques(State state) const { return gravity_(state); }
  [[nodiscard]] ServoSettings Settings(State state) const {
    return {kp_(state), kd_(state), torque_limit_(state)};
  }

  // Starts a control period. Without `targets` the message is lost, and the one before stays.
  void Send(std::span<const float> targets, double latency_s, State state) const;

  // Holds the targets that were just sent within the torque limits, as the safety layer does. It
  // uses the nominal gains and limits, since those are all that the layer knows.
  void LimitSent(std::span<const double> positions, std::span<const double> velocities,
                 State state) const;

  // The torques for physics step `substep` of the current period, from the newest target that has
  // arrived. In the step during which one arrives, the old and the new each act for their share of
  // its duration, so latency is not rounded to steps.
  void Torques(State state, int substep, std::span<const double> positions,
               std::span<const double> velocities, std::span<double> torques) const;

 private:
  std::vector<policy::JointSpec> joints_;
  double timestep_s_;
  int substeps_;
  int depth_;
  Slot<double> kp_;
  Slot<double> kd_;
  Slot<double> torque_limit_;
  // The delay line, newest first: each message's latency in physics steps [depth_], and its targets
  // [depth_, joints].
  Slot<double> latencies_;
  Slot<float> targets_;
  // Each is empty if no joint needs it.
  Slot<policy::Setpoint> setpoints_;
  Slot<double> last_torques_;
  Slot<double> gravity_;
};

}  // namespace landfall::sim
