#pragma once

#include <string>
#include <vector>

#include "policy/file/policy.h"

namespace landfall::transfer {

// An output of the graph. It has a value for each of the controller's joints, or for each of its
// actuators; one whose mode is another gets its default position, or 0.
struct OutputSpec {
  std::string name;
  std::string kind;
  std::string unit;
  policy::JointSpec::Mode mode;
};

struct OnnxModel {
  std::string bytes;
  int state_size = 0;
};

// The controller's two halves and the network between them, as one step from a state to the next.
OnnxModel BuildOnnx(const policy::Policy& policy, const std::vector<OutputSpec>& outputs,
                    const std::string& weights_sha256);

}  // namespace landfall::transfer
