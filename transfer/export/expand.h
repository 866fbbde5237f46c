#pragma once

#include <vector>

#include "policy/graph/builder.h"

namespace landfall::transfer {

// Adds `node` to the builder. An operation that ONNX lacks, such as a GRU step or an arm's
// kinematics, is replaced by equivalent plain arithmetic. Pass this function to Builder::Inline.
policy::graph::Value Expand(const policy::graph::Node& node,
                            const std::vector<policy::graph::Value>& operands,
                            policy::graph::Builder& builder);

}  // namespace landfall::transfer
