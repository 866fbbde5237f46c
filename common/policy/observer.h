#pragma once

#include <span>
#include <vector>

#include "common/policy/controller_spec.h"

namespace landfall::policy {

// Turns raw inputs into a network's features. What it remembers between steps is the caller's
// `memory`, zeros at the start, so one observer serves any number of robots from any thread.
class Observer {
 public:
  // `spec` must satisfy IsValid.
  explicit Observer(const ControllerSpec& spec);

  // Whether every feature fits the input that it names.
  static bool IsValid(const ControllerSpec& spec);

  [[nodiscard]] int input_size() const { return input_size_; }
  [[nodiscard]] int memory_size() const { return memory_size_; }
  [[nodiscard]] int observation_size() const { return observation_size_; }

  // Call it once a step, since it also notes the history in `memory`.
  void Observe(std::span<const float> inputs, std::span<float> memory,
               std::span<float> observation) const;

  // Moves `memory` on by one control period, in which the clipped `action` was taken.
  void Advance(std::span<const float> action, std::span<float> memory) const;

 private:
  struct Feature {
    FeatureSpec spec;
    int size = 0;
    // Where it reads: in the inputs, or for the features that remember, in the memory.
    int source = 0;
    // Where in the memory its earlier frames are, after a flag for whether there are any.
    int history = 0;
    // The inputs that stop a resting clock.
    int gate = 0;
    int gate_size = 0;
  };

  std::vector<Feature> features_;
  float period_s_;
  int input_size_ = 0;
  int memory_size_ = 0;
  int observation_size_ = 0;
};

}  // namespace landfall::policy
