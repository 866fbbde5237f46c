#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// The input with a drone's position, which its policy compares with its goal, or -1.
int BasePositionInput(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

// Brings a floating robot to rest. First its policy slows it down, or lands it. Then a robot that
// can stand without the policy crouches, if the export says how, and sinks the rest of the way as
// its stiffness fades. It allocates only when it is made.
class Rest {
 public:
  enum class Stage : uint8_t { kSlowing, kLanding, kBalancing, kCrouching, kFading, kDone };

  // Both must outlive it.
  Rest(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  // A policy has acted for `running_s`, which is 0 if there is none or it has not begun.
  // `command` is the last that it read, and `targets` the last that were sent.
  void Begin(double running_s, std::span<const float> command, std::span<const float> targets,
             const Measured& measured);
  // Once a control period.
  void Advance(const Measured& measured);

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] bool needs_policy() const { return policy_acts_ && stage_ < Stage::kCrouching; }
  // For the policy.
  [[nodiscard]] std::span<const float> command() const { return command_; }
  // A joint's next target: from the policy's while that is needed, and after that from the last
  // one.
  [[nodiscard]] float Target(size_t index, float from) const;
  // The share of kp that is left.
  [[nodiscard]] float stiffness() const;
  // What multiplies kd.
  [[nodiscard]] float damping() const;

 private:
  void Enter(Stage stage);
  void Settle();
  void Slow();
  void Land(std::span<const float> position);

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  Stage stage_ = Stage::kDone;
  bool policy_acts_ = false;
  // In the stage.
  double elapsed_s_ = 0;
  double stands_at_s_ = 0;
  std::vector<float> first_command_;
  std::vector<float> command_;
  // The targets from which it crouches.
  std::vector<float> upright_;
  // Of a drone: the height at which it was last seen to sink, and when.
  float sunk_to_m_ = 0;
  double sunk_at_s_ = 0;
};

}  // namespace landfall::runtime
