// Computes each kind of feature from a controller's inputs. Workers, robots and the ONNX export all
// use this one definition.
#pragma once

#include <cstddef>
#include <cstdint>

#include "policy/controller/controller_spec.h"
#include "policy/graph/builder.h"

namespace landfall::policy {

// The most inputs, the most features and the most joints that a controller may have.
inline constexpr size_t kMostParts = 1024;

// The ports of a controller's two graphs.
enum ControllerPort : uint8_t {
  // The raw inputs, one after another.
  kInputsPort,
  // What is kept from step to step. It is zeros at the start of an episode.
  kMemoryPort,
  kObservationPort,
  // An ArmValues, which the actor's controller writes and the critic's features read.
  kArmPort,
  // The network's action, which is clipped in place.
  kActionPort,
  kTargetsPort,
  kControllerPorts,
};

// With a motion clip, the memory has the number of the clip's current row in this place.
inline constexpr int kMotionStepAt = 0;

// What a controller works out for an arm, in the graph that observes.
struct ArmValues {
  // By joint and actuator: the measured positions, and the targets that steps have reached.
  graph::Value positions;
  graph::Value targets;
  // The tool's pose at each of those: x y z, and then w x y z.
  graph::Value tool;
  graph::Value tool_target;
};

// The two halves of a control step while they are being described. They share one memory.
struct StepGraphs {
  explicit StepGraphs(const ToolSpec& tool) : observe(tool), act(tool) {}

  // Returns where in the memory the `size` values start.
  int Reserve(int size) {
    memory_size += size;
    return memory_size - size;
  }

  // `observe` runs before the network, and `act` after it.
  graph::Builder observe;
  graph::Builder act;
  int memory_size = 0;
};

// Whether every feature fits the inputs that it names, and the limits on their sizes.
bool FeaturesFit(const ControllerSpec& spec);

// The number of values of each feature, with its history. `spec` must satisfy FeaturesFit.
std::vector<int> FeatureSizes(const ControllerSpec& spec);

// The number of values of all features, with their histories. `spec` must satisfy FeaturesFit.
int ObservationSize(const ControllerSpec& spec);

// Makes `graphs` write the observation, and keep what the features remember. `action` is the
// clipped action in the graph that acts.
void DescribeFeatures(const ControllerSpec& spec, const ArmValues& arm, const graph::Value& action,
                      StepGraphs& graphs);

// The motion clip's `columns` in the row that is `steps_ahead` after the current one.
graph::Value MotionValues(const MotionSpec& motion, const std::vector<int>& columns,
                          int steps_ahead, graph::Builder& builder);

// Where the values of an input start among all of the inputs.
int InputStart(const ControllerSpec& spec, int input);

}  // namespace landfall::policy
