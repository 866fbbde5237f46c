#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller_spec.h"

namespace landfall::policy {

// What the controller has worked out, for the features of an arm.
struct ArmState {
  Pose tool;
  Pose tool_target;
  // By joint. The targets are those of steps.
  std::span<const float> positions;
  std::span<const float> targets;
};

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
  void Observe(std::span<const float> inputs, std::span<float> memory, std::span<float> observation,
               const ArmState& arm = {}) const;

  [[nodiscard]] std::span<const float> Input(std::span<const float> inputs, int index) const {
    return inputs.subspan(input_starts_[index], input_starts_[index + 1] - input_starts_[index]);
  }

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
  };

  [[nodiscard]] Pose PoseOf(int place, std::span<const float> inputs, const ArmState& arm) const;
  void ObservePlaces(const FeatureSpec& feature, std::span<const float> inputs, const ArmState& arm,
                     float* out) const;

  // With the end of the last.
  std::vector<int> input_starts_;
  std::vector<Feature> features_;
  float period_s_;
  int input_size_ = 0;
  int memory_size_ = 0;
  int observation_size_ = 0;
};

}  // namespace landfall::policy
