#pragma once

#include <span>

#include "common/policy/controller_spec.h"
#include "common/policy/observer.h"

namespace landfall::policy {

// The two halves of a control step that lie around the network: Observe before it, Act after it.
// Workers run the network between them on a batch; PolicyRunner runs it for one robot. Immutable.
class Controller {
 public:
  explicit Controller(ControllerSpec spec);

  [[nodiscard]] const ControllerSpec& spec() const { return spec_; }
  [[nodiscard]] int input_size() const { return observer_.input_size(); }
  [[nodiscard]] int memory_size() const {
    return observer_.memory_size() + (shapes_targets_ ? action_size() : 0);
  }
  [[nodiscard]] int observation_size() const { return observer_.observation_size(); }
  [[nodiscard]] int action_size() const { return static_cast<int>(spec_.joints.size()); }

  // Call it once a step, since it also notes the history in `memory`.
  void Observe(std::span<const float> inputs, std::span<float> memory,
               std::span<float> observation) const {
    observer_.Observe(inputs, memory, observation);
  }

  // Clips `action` in place, gives the joint targets for it and moves `memory` on by one period.
  void Act(std::span<float> action, std::span<float> memory, std::span<float> targets) const;

 private:
  ControllerSpec spec_;
  Observer observer_;
  // If so, the last targets, less the neutral ones, follow the observer's memory.
  bool shapes_targets_;
};

}  // namespace landfall::policy
