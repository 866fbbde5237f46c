#pragma once

#include <string>
#include <vector>

#include "policy/graph/graph.h"

namespace landfall::transfer {

// A float32 input or output of an ONNX model, of the shape [batch, width].
struct OnnxTensor {
  std::string name;
  int width = 0;
};

// Serializes `graph` as an ONNX model. The `inputs` lie one after another in the graph's port 0,
// and no node may read across two of them. The `outputs` name the graph's outputs, in order. The
// graph must have no operation that Expand replaces.
std::string OnnxBytes(const policy::graph::Graph& graph, const std::vector<OnnxTensor>& inputs,
                      const std::vector<OnnxTensor>& outputs, const std::string& weights_sha256);

}  // namespace landfall::transfer
