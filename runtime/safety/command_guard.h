#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// Keeps the command that the policy reads within what the gate judged. It allocates only when it is
// made.
class CommandGuard {
 public:
  // Both must outlive it.
  CommandGuard(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset() { has_command_ = was_changed_ = false; }

  // Clamps velocities, and keeps the last goal in place of a bad one; either is a `warning` when it
  // begins, and for further such commands once a second. A bad goal is a `stop` if there is no
  // earlier one.
  void Take(std::span<const float> given, Finding& warning, Finding& stop);

  [[nodiscard]] std::span<const float> command() const { return allowed_; }

 private:
  void Clamp(size_t first, size_t size, Finding& finding);
  void CheckGoal(const policy::CommandSpec& spec, size_t first, Finding& finding);

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  // A goal is checked only when it changes.
  std::vector<float> given_;
  std::vector<float> allowed_;
  std::vector<float> scratch_positions_;
  bool has_command_ = false;
  bool was_changed_ = false;
  double unreported_s_ = 0;
};

}  // namespace landfall::runtime
