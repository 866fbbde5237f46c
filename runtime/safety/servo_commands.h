#pragma once

#include <span>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Turns targets into servo commands within the joints' limits. It remembers enough of each joint's
// motion to stop it without a reading. It allocates only in its constructor.
class ServoCommands {
 public:
  // `controller` and `spec` must outlive this object.
  ServoCommands(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
                float limit_scale);

  // Starts from the measured `positions`, and assumes that the robot is at rest.
  void Begin(std::span<const float> positions);

  // The command that moves one joint towards the target `wanted`, as far as its limits allow.
  LandfallMotorCommand Follow(size_t index, float wanted, const Measured& measured);
  // The command for one joint of a stopped robot. Legs go into damping mode and rotors are cut. An
  // arm brakes, holds its position and keeps its grip.
  LandfallMotorCommand Stop(size_t index);

  // Makes a stop hold a joint's last target, where it would otherwise slow that target down gently.
  void Halt(size_t index) { motions_[index].speed = 0; }
  // Moves a joint's target back to where the joint is, so that a stop does not go on pushing.
  void Release(size_t index);

  // The targets that were last sent, one for each joint.
  [[nodiscard]] std::span<const float> targets() const { return targets_; }
  // Whether the joint's torque limit held back its last target.
  [[nodiscard]] bool is_saturated(size_t index) const { return motions_[index].is_saturated; }

 private:
  struct Motion {
    // The target's velocity, and its deceleration after a stop.
    float speed = 0;
    float braking = 0;
    // Where the joint itself could come to rest, as of the last good reading.
    float rest = 0;
    // How far the target leads a joint that stands still, which bears a weight or makes a grip.
    float preload = 0;
    bool is_saturated = false;
  };

  float LimitTarget(size_t index, float target, const Measured& measured);
  [[nodiscard]] bool MayBearLoad(size_t index) const;
  [[nodiscard]] LandfallMotorCommand CommandAtTarget(size_t index) const;

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  float scale_;
  float period_s_;
  // Whether Begin has ever been called, so that there is a pose to hold.
  bool has_pose_ = false;
  std::vector<float> targets_;
  std::vector<Motion> motions_;
};

}  // namespace landfall::runtime
