#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "learner/ppo/libtorch/gru.h"
#include "policy/graph/graph.h"

namespace landfall::ppo::libtorch {

// One pass of a batch through a network's graph, in operations that autograd can differentiate.
class ForwardPass {
 public:
  // `parameters` are the graph's, in its order. Both must outlive the pass. `inputs` are normalised
  // observations [B, D].
  ForwardPass(const policy::graph::Graph& graph, std::span<const at::Tensor> parameters,
              at::Tensor inputs);

  // For a recurrent network, whose memory runs through whole `sequences`. The outputs are then
  // those of the `rows` among all of their steps, or of every step if that is undefined.
  ForwardPass(const policy::graph::Graph& graph, std::span<const at::Tensor> parameters,
              const SequenceTensors& sequences, const at::Tensor& rows);

  // What the graph writes to a port, or an undefined tensor if it writes nothing there.
  [[nodiscard]] at::Tensor Output(int port) const;

 private:
  void Run(std::span<const at::Tensor> parameters, const SequenceTensors& sequences,
           const at::Tensor& rows);
  // Cuts the values that are still to be read down to `rows`.
  void KeepRows(const at::Tensor& rows);
  [[nodiscard]] at::Tensor Compute(const policy::graph::Node& node) const;

  const policy::graph::Graph& graph_;
  at::Tensor inputs_;
  // By node.
  std::vector<at::Tensor> values_;
};

}  // namespace landfall::ppo::libtorch
