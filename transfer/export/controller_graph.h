#pragma once

#include <string>
#include <vector>

#include "policy/file/policy.h"

namespace landfall::transfer {

// An output of the ONNX graph. It has a value for each of the controller's joints, or for each of
// its actuators. A joint in another mode gets its default position in a position output, and 0 in
// any other.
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

// Builds one control step as an ONNX model: the observation, the network and the action processing.
// The model takes the inputs and `state`, and returns the outputs and `next_state`.
OnnxModel BuildOnnx(const policy::Policy& policy, const std::vector<OutputSpec>& outputs,
                    const std::string& weights_sha256);

}  // namespace landfall::transfer
