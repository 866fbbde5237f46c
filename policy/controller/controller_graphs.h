// The controller's two halves as graphs: what it observes, and what it makes of an action.
#pragma once

#include "policy/controller/controller_spec.h"
#include "policy/graph/graph.h"

namespace landfall::policy {

// Both graphs use the ports of features.h.
struct ControllerGraphs {
  graph::Graph observe;
  graph::Graph act;
  int memory_size = 0;
  // Where the memory has the last shaped targets, less the neutral ones, or -1 if none is shaped.
  int shaped_at = -1;
};

// `spec` must satisfy Controller::IsValid.
ControllerGraphs DescribeController(const ControllerSpec& spec);

// The features alone, for a critic. It reads the arm's values that the actor's controller wrote,
// and its `act` only remembers the action and moves the clocks on.
ControllerGraphs DescribeObserver(const ControllerSpec& spec);

// The number of floats in kArmPort.
inline int ArmSize(const ControllerSpec& spec) {
  return 2 * static_cast<int>(spec.joints.size()) + 14;
}

}  // namespace landfall::policy
