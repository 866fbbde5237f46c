#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/state.h"

namespace landfall::sim {

// What stands between the torque that a servo asks for and the torque at its joint. Immutable; each
// episode's values are in its state, and a parameter that no randomizer sets takes no room or time.
class Motors {
 public:
  // One value of each per joint. Zero always means that the effect is absent.
  enum Parameter : uint8_t {
    // N m. Less than this gives nothing, and more is reduced by it.
    kDeadBand,
    // The share of the torque that is missing; negative for a strong motor.
    kWeakness,
    // The further share that is lost when hot, and 1 / the time constant of the heat, in 1/s.
    kHeatFade,
    kHeatRate,
    // The torque-speed line, in N m and N m s/rad: at most stall - slope x speed.
    kStallTorque,
    kTorquePerSpeed,
    // The share of the last physics step's torque that remains.
    kLag,
    // Joint friction per unit of torque. The simulator applies it.
    kLoadFriction,
    // rad. What the encoder reads beyond the true position. The simulator applies it.
    kZeroOffset,
    kParameterCount,
  };
  using Used = std::bitset<kParameterCount>;

  Motors(Used used, size_t joints, double timestep_s, StateLayout& layout);

  // Empty if the parameter is not used.
  [[nodiscard]] std::span<double> Values(Parameter parameter, State state) const {
    return values_[parameter](state);
  }

  // An actuator starts at `control`, as a rotor in flight does.
  void Start(State state, size_t output, double control) const {
    if (lagging_.size() > 0) lagging_(state)[output] = control;
  }

  // Whether the torque-speed line allows less than `torque`.
  [[nodiscard]] bool IsTooFastFor(double torque, double velocity, size_t joint, State state) const {
    const std::span<const double> stall = Values(kStallTorque, state);
    return !stall.empty() && stall[joint] > 0 &&
           std::abs(torque + Values(kTorquePerSpeed, state)[joint] * velocity) > stall[joint];
  }

  // Turns asked-for torques into delivered ones, for one physics step. A motor is fully hot after a
  // long time at its limit.
  void Drive(State state, std::span<const double> limits, std::span<const double> velocities,
             std::span<double> torques) const;

 private:
  double timestep_s_;
  std::array<Slot<double>, kParameterCount> values_;
  Slot<double> heat_;
  Slot<double> lagging_;
};

}  // namespace landfall::sim
