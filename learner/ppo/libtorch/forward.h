#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "learner/ppo/libtorch/gru.h"
#include "policy/graph/graph.h"

namespace landfall::ppo::libtorch {

// Runs a network's graph in operations that autograd can differentiate. Thread-safe.
class Forward {
 public:
  struct Result {
    at::Tensor output;
    // Undefined if the network has no latent.
    at::Tensor latent;
  };

  // `graph` must outlive it.
  Forward(const policy::graph::Graph& graph, at::Device device);

  // `parameters` are the graph's, in its order. `inputs` are normalised observations [B, D], which
  // for a recurrent network are whole `sequences`. Dense layers and convolutions multiply in
  // `type`.
  [[nodiscard]] Result Run(std::span<const at::Tensor> parameters, const at::Tensor& inputs,
                           const Sequences& sequences, at::ScalarType type) const;

 private:
  const policy::graph::Graph& graph_;
  // By node: its constant or its indices. A CUDA graph could not copy them from the host.
  std::vector<at::Tensor> constants_;
};

}  // namespace landfall::ppo::libtorch
