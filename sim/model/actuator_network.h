#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/names.h"
#include "sim/model/state.h"

namespace landfall::sim {

// A small network for one joint, which gives the torque that the motor's model misses. It reads
// that model's torque and the joint's velocity: now, one tap ago and two taps ago. The torque
// stands for the position error, times the gain, so the network also holds under other gains.
struct TorqueCorrection {
  static constexpr size_t kTaps = 3;
  static constexpr size_t kInputs = 2 * kTaps;
  static constexpr size_t kUnits = 8;
  // Each softsign unit has its inputs' weights, its bias and its weight in the output. The output's
  // bias is last.
  static constexpr size_t kUnitWeights = kInputs + 2;
  static constexpr size_t kWeights = kUnits * kUnitWeights + 1;
  using Inputs = std::span<const double, kInputs>;

  // Evaluates the network. Softsign keeps the torque bounded for any inputs.
  template <typename Number>
  static Number Of(const Number* weights, Inputs inputs) {
    Number torque = weights[kWeights - 1];
    for (const Number* unit = weights; unit < weights + kWeights - 1; unit += kUnitWeights) {
      Number sum = unit[kInputs];
      for (size_t i = 0; i < kInputs; ++i) sum += unit[i] * inputs[i];
      torque += unit[kInputs + 1] * sum / (1.0 + (sum < 0.0 ? -sum : sum));
    }
    return torque;
  }

  // The index among the driven joints.
  int joint = 0;
  std::array<double, kWeights> weights{};
};

struct ActuatorNetworkSpec {
  // The spacing of the taps, in physics steps.
  int tap = 1;
  std::vector<TorqueCorrection> corrections;
};

absl::StatusOr<ActuatorNetworkSpec> ResolveActuatorNetwork(const proto::ActuatorNetwork& wanted,
                                                           const NameSet& joints,
                                                           double timestep_s);

// Runs the corrections. Immutable; each environment's history is in its state.
class ActuatorNetwork {
 public:
  // `spec` must outlive it.
  ActuatorNetwork(const ActuatorNetworkSpec& spec, StateLayout& layout);

  // Adds the corrections to one physics step's `torques`, and updates the history.
  void Correct(State state, std::span<const double> velocities, std::span<double> torques) const;

 private:
  const ActuatorNetworkSpec& spec_;
  // [corrections, steps, torque and velocity], newest first.
  Slot<float> history_;
};

}  // namespace landfall::sim
