#pragma once

#include <span>

#include "policy/controller/controller_spec.h"
#include "policy/controller/observer.h"

namespace landfall::policy {

// The two halves of a control step that lie around the network: Observe before it, Act after it.
// Workers run the network between them on a batch; PolicyRunner runs it for one robot. Immutable.
class Controller {
 public:
  // `spec` must satisfy IsValid.
  explicit Controller(ControllerSpec spec);

  // Whether its parts fit one another.
  static bool IsValid(const ControllerSpec& spec);

  [[nodiscard]] const ControllerSpec& spec() const { return spec_; }
  [[nodiscard]] int input_size() const { return observer_.input_size(); }
  [[nodiscard]] int memory_size() const { return memory_size_; }
  [[nodiscard]] int observation_size() const { return observer_.observation_size(); }
  [[nodiscard]] int action_size() const { return spec_.action_size(); }
  [[nodiscard]] int target_size() const { return static_cast<int>(spec_.joints.size()); }

  // The action that moves a joint, or -1 if it is held or the tool's steps move it.
  [[nodiscard]] int ActionOf(int joint) const { return action_of_[joint]; }

  // Call it once a step, since it also notes the history in `memory`. The result points into that
  // and into `inputs`.
  ArmState Observe(std::span<const float> inputs, std::span<float> memory,
                   std::span<float> observation) const;

  // Clips `action` in place, gives the joint targets for it and moves `memory` on by one period.
  void Act(std::span<float> action, std::span<float> memory, std::span<float> targets) const;

 private:
  // What follows the observer's part of the memory. Each is by joint, or empty if it is not needed.
  struct Memory {
    // The last targets, less the neutral ones.
    std::span<float> shaped;
    // For steps: the targets before shaping, the last measured positions, and 1 once there are any.
    std::span<float> stepped;
    std::span<float> measured;
    std::span<float> has_begun;
  };

  [[nodiscard]] Memory PartsOf(std::span<float> memory) const;
  void StepTool(std::span<const float> action, std::span<float> stepped) const;

  ControllerSpec spec_;
  Observer observer_;
  size_t shaped_size_;
  size_t stepped_size_;
  int memory_size_;
  std::vector<int> action_of_;
  Quaternion held_orientation_{};
};

}  // namespace landfall::policy
