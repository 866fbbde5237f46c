#pragma once

#include <vector>

#include "policy/graph/builder.h"

namespace landfall::transfer {

// Adds `node` to the builder. In place of an operation that ONNX lacks, such as a GRU's step or an
// arm's kinematics, it adds plain arithmetic that gives the same. It suits Builder::Inline.
policy::graph::Value Expand(const policy::graph::Node& node,
                            const std::vector<policy::graph::Value>& operands,
                            policy::graph::Builder& builder);

}  // namespace landfall::transfer
