#pragma once

#include <span>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Turns targets into servo commands within the joints' limits, and remembers enough of the motion
// to stop without a reading. It allocates only when it is made.
class ServoCommands {
 public:
  // Both must outlive it.
  ServoCommands(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
                float limit_scale);

  // Takes the robot as it is found, at rest.
  void Begin(std::span<const float> positions);

  LandfallMotorCommand Follow(size_t index, float wanted, const Measured& measured);
  // Legs go into damping and rotors are cut; an arm brakes, holds and keeps its grip.
  LandfallMotorCommand Stop(size_t index);

  // The last that were sent.
  [[nodiscard]] std::span<const float> targets() const { return targets_; }
  // Whether the last was held back by the joint's torque limit.
  [[nodiscard]] bool is_saturated(size_t index) const { return motions_[index].is_saturated; }

 private:
  struct Motion {
    // The rate of the target, and how fast that falls once stopped.
    float speed = 0;
    float braking = 0;
    // Where the joint itself could come to rest, as of the last good reading.
    float rest = 0;
    bool is_saturated = false;
  };

  float Limited(size_t index, float target, const Measured& measured);
  [[nodiscard]] LandfallMotorCommand Following(size_t index) const;

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  float scale_;
  float period_s_;
  // Whether there has ever been a pose to hold.
  bool has_pose_ = false;
  std::vector<float> targets_;
  std::vector<Motion> motions_;
};

}  // namespace landfall::runtime
