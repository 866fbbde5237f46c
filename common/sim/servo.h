#pragma once

#include <span>
#include <vector>

#include "common/policy/controller_spec.h"
#include "common/sim/state.h"

namespace landfall::sim {

// One episode's gains, per joint, and how late its targets arrive.
struct ServoSettings {
  std::span<double> kp;
  std::span<double> kd;
  double& latency_s;
};

// The joints' PD controllers with their torque limits, and the delay between the policy and them.
// Immutable; what differs between environments is in their states.
class Servo {
 public:
  Servo(std::vector<policy::JointSpec> joints, double timestep_s, int substeps,
        double max_latency_s, StateLayout& layout);

  // Nominal gains, no latency, and the default pose as every earlier target.
  void Reset(State state) const;

  [[nodiscard]] ServoSettings Settings(State state) const {
    return {kp_(state), kd_(state), latency_s_(state)[0]};
  }

  // Starts a control period.
  void Send(std::span<const float> targets, State state) const;

  // The torques for physics step `substep` of the current period. In the step during which a
  // target arrives, the old and the new one each act for their share of its duration, so latency
  // is not rounded to steps.
  void Torques(State state, int substep, std::span<const double> positions,
               std::span<const double> velocities, std::span<double> torques) const;

 private:
  std::vector<policy::JointSpec> joints_;
  double timestep_s_;
  int substeps_;
  int depth_;
  Slot<double> kp_;
  Slot<double> kd_;
  Slot<double> latency_s_;
  // [depth_, joints], newest first.
  Slot<float> targets_;
};

}  // namespace landfall::sim
