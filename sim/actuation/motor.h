#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sim/model/state.h"

namespace landfall::sim {

// One physics step, as a motor effect sees it. The arrays are by joint and then by actuator, except
// that only joints have positions and velocities.
struct MotorStep {
  // The effect's parameter number `index`, for each joint and actuator.
  [[nodiscard]] std::span<const double> Parameter(size_t index) const {
    return parameters.subspan(index * torques.size(), torques.size());
  }

  double timestep_s = 0;
  std::span<const double> torque_limits;
  std::span<const double> positions;
  std::span<const double> velocities;
  // The effect changes these in place.
  std::span<double> torques;
  std::span<const double> parameters;
  // The values that the effect keeps from step to step. It is empty unless `remembers` is set.
  std::span<double> memory;
};

// One stage on the way from the torque that a servo asks for to the torque at its joint. Parameters
// of 0 must mean that the effect is absent.
struct MotorEffect {
  std::string_view name;
  // Effects with a lower order act first.
  int order = 0;
  // The number of parameters for each joint. They are drawn for each episode.
  size_t parameter_count = 1;
  // Whether each joint keeps a value from step to step. It starts as 0.
  bool remembers = false;
  // Whether that value starts as the control instead, for an actuator such as a rotor in flight.
  bool starts_at_control = false;
  void (*apply)(const MotorStep&) = nullptr;
  // If set, it tells whether the effect will allow a joint less than its torque.
  bool (*saturates)(const MotorStep&, size_t joint) = nullptr;
};

// The simulator applies the next two effects itself, since they change no torque. The first is the
// Coulomb friction per unit of torque, which the engine adds to the joint's own.
inline constexpr MotorEffect kLoadFriction = {.name = "load_friction", .order = 1000};
// What the encoder reads beyond the true position, in rad or m.
inline constexpr MotorEffect kZeroOffset = {.name = "zero_offset", .order = 1001};

// The effects that a task's randomizers use, in order. It is immutable; each episode's values are
// in its state.
class Motors {
 public:
  // The effects must outlive it.
  Motors(std::vector<const MotorEffect*> effects, size_t outputs, StateLayout& layout);

  // An effect's parameter number `index`, by joint and actuator. It is empty if the effect is not
  // used.
  [[nodiscard]] std::span<double> Values(const MotorEffect& effect, State state,
                                         size_t index = 0) const {
    for (const Stage& stage : stages_) {
      if (stage.effect == &effect)
        return stage.parameters(state).subspan(index * outputs_, outputs_);
    }
    return {};
  }

  // Notes the control with which an actuator starts its episode.
  void Start(State state, size_t output, double control) const;

  // Whether an effect will allow a joint less than the torque that `step` asks for.
  [[nodiscard]] bool Saturates(State state, MotorStep step, size_t joint) const;

  // Turns the torques of `step` from those that are asked for into those that are delivered.
  void Drive(State state, MotorStep step) const;

 private:
  struct Stage {
    const MotorEffect* effect;
    Slot<double> memory;
    Slot<double> parameters;
  };

  size_t outputs_;
  std::vector<Stage> stages_;
};

}  // namespace landfall::sim
