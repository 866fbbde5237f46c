#pragma once

#include <span>
#include <vector>

#include "policy/graph/graph.h"
#include "policy/kernel/matrix.h"

namespace landfall::ppo::cpu {

using policy::kLine;
using policy::Matrix;

// Each layer's weight [outputs, inputs] and then its bias [1, outputs]. A last tensor without a
// bias, such as the log-std, is no part of the network.
using Tensors = std::vector<Matrix>;

// A chain of dense layers, whose backward pass is written out.
class Mlp {
 public:
  // Few enough that a tile's activations and the weights stay in the L2 cache.
  static constexpr int kTileRows = 96;

  // The buffers for one tile's forward and backward pass. Each thread needs its own.
  struct Pass {
    // The network's inputs and then each layer's outputs; and the gradients of the latter.
    std::vector<Matrix> values;
    std::vector<Matrix> gradients;
    // Each layer's values before its activation. A matrix has no rows unless the derivative needs
    // them.
    std::vector<Matrix> sums;
  };

  // Whether `network` is such a chain, from one stretch of its inputs to its only output.
  static bool CanBe(const policy::graph::Graph& network);

  Mlp(const policy::graph::Graph& network, Tensors parameters);

  // Where in an observation its inputs start.
  [[nodiscard]] int first_input() const { return first_input_; }

  [[nodiscard]] Pass MakePass() const;

  // Computes the first `rows` rows of pass.values.back() from those of pass.values.front().
  void Forward(int rows, Pass& pass) const;
  // After Forward, backpropagates the same rows of pass.gradients.back(), adding to
  // `parameter_gradients`.
  void Backward(int rows, Pass& pass, Tensors& parameter_gradients) const;

  // Call Transpose after changing the parameters.
  Tensors& parameters() { return parameters_; }
  void Transpose();

 private:
  int first_input_;
  std::vector<policy::Activation> activations_;
  Tensors parameters_;
  // Each layer's weight as [inputs, outputs].
  std::vector<Matrix> transposed_;
};

}  // namespace landfall::ppo::cpu
