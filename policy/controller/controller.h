#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller_graphs.h"
#include "policy/controller/controller_spec.h"
#include "policy/graph/interpreter.h"

namespace landfall::policy {

// The two halves of a control step that lie around the network: Observe before it, Act after it.
// Workers run the network between them on a batch; PolicyRunner runs it for one robot. What it
// remembers between steps is the caller's `memory`, zeros at the start, so one controller serves
// any number of robots. Use one per thread. Observe and Act allocate nothing.
class Controller {
 public:
  // `spec` must satisfy IsValid.
  explicit Controller(const ControllerSpec& spec) : Controller(spec, DescribeController(spec)) {}
  // Makes an observer: a controller that computes only the features, for a critic. `spec` must
  // satisfy FeaturesFit.
  static Controller Observer(const ControllerSpec& spec) { return {spec, DescribeObserver(spec)}; }

  // Whether the parts of `spec` fit one another.
  static bool IsValid(const ControllerSpec& spec);

  [[nodiscard]] const ControllerSpec& spec() const { return spec_; }
  [[nodiscard]] int input_size() const { return spec_.input_size(); }
  [[nodiscard]] int memory_size() const { return memory_size_; }
  [[nodiscard]] int observation_size() const { return observation_size_; }
  [[nodiscard]] int action_size() const { return spec_.action_size(); }
  [[nodiscard]] int target_size() const { return static_cast<int>(spec_.joints.size()); }

  // Computes the observation. Call it once a step, since it also records the history in `memory`. A
  // controller writes `arm`, of ArmSize floats, unless that is empty; an observer reads it.
  void Observe(std::span<const float> inputs, std::span<float> memory, std::span<float> observation,
               std::span<float> arm = {});

  // Clips `action` in place, gives the joint targets for it and moves `memory` on by one period. An
  // observer only advances `memory`.
  void Act(std::span<float> action, std::span<float> memory, std::span<float> targets = {});

  // Moves the motion clip to control step `step`. Call it before the first Observe, on a memory of
  // zeros. The shaped targets then start from the clip's pose there.
  void SeekMotion(int step, std::span<float> memory) const;

 private:
  Controller(ControllerSpec spec, const ControllerGraphs& graphs);

  ControllerSpec spec_;
  graph::Interpreter observe_;
  graph::Interpreter act_;
  int memory_size_;
  int shaped_at_;
  int observation_size_;
  std::vector<float> scratch_;
};

}  // namespace landfall::policy
