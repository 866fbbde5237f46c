#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// Keeps the command that the policy reads within the range that the gate judged. It allocates only
// in its constructor.
class CommandGuard {
 public:
  // `controller` and `spec` must outlive this object.
  CommandGuard(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset() { has_command_ = was_corrected_ = false; }

  // Takes the user's command. A velocity is clamped, and a bad goal is replaced by the last good
  // one. Either raises `warning` the first time, and then at most once a second for further such
  // commands. If the first goal is bad, it raises `stop`.
  void Take(std::span<const float> given, Finding& warning, Finding& stop);

  [[nodiscard]] std::span<const float> command() const { return allowed_; }

 private:
  void Clamp(size_t first, size_t size, Finding& finding);
  void CheckGoal(const policy::CommandSpec& spec, size_t first, Finding& finding);

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  // The last command that was given, which is kept so that a goal is checked only when it changes.
  std::vector<float> given_;
  std::vector<float> allowed_;
  std::vector<float> scratch_positions_;
  bool has_command_ = false;
  bool was_corrected_ = false;
  double since_warning_s_ = 0;
};

}  // namespace landfall::runtime
