#pragma once

#include <span>
#include <vector>

#include "policy/graph/graph.h"
#include "policy/kernel/matrix.h"

namespace landfall::ppo::cpu {

using policy::kLine;
using policy::Matrix;

// Each layer's weight [outputs, inputs] and then its bias [1, outputs]. A last one without a
// partner, such as the log-std, is no part of the network.
using Tensors = std::vector<Matrix>;

// A chain of dense layers, whose backward pass is written out.
class Mlp {
 public:
  // Few enough that a tile's activations and the weights stay in the second cache.
  static constexpr int kTileRows = 96;

  // One tile on its way through, for one thread.
  struct Pass {
    // The network's inputs and then each layer's outputs; and the gradients of the latter.
    std::vector<Matrix> values;
    std::vector<Matrix> gradients;
    // By layer, what its activation read. It has no rows unless the slope needs that.
    std::vector<Matrix> sums;
  };

  // Whether `network` is such a chain, from one stretch of its inputs to its only output.
  static bool CanBe(const policy::graph::Graph& network);

  Mlp(const policy::graph::Graph& network, Tensors parameters);

  // Where in an observation its inputs start.
  [[nodiscard]] int first_input() const { return first_input_; }

  [[nodiscard]] Pass MakePass() const;

  // From the first `rows` of pass.values.front() to those of pass.values.back().
  void Forward(int rows, Pass& pass) const;
  // Then from those of pass.gradients.back(), adding to `parameter_gradients`.
  void Backward(int rows, Pass& pass, Tensors& parameter_gradients) const;

  // After a change to these, call Transpose.
  Tensors& parameters() { return parameters_; }
  void Transpose();

 private:
  int first_input_;
  std::vector<policy::Activation> activations_;
  Tensors parameters_;
  // By layer, [inputs, outputs].
  std::vector<Matrix> transposed_;
};

}  // namespace landfall::ppo::cpu
