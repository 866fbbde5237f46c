#pragma once

#include <span>
#include <vector>

#include "learner/ppo/cpu/matrix.h"

namespace landfall::ppo::cpu {

// Each layer's weight [outputs, inputs] and then its bias [1, outputs]. A last one without a
// partner, such as the log-std, is no part of the network.
using Tensors = std::vector<Matrix>;

// Layers with ELU between them, whose backward pass is written out.
class Mlp {
 public:
  // Few enough that a tile's activations and the weights stay in the second cache.
  static constexpr int kTileRows = 96;

  // One tile on its way through, for one thread.
  struct Pass {
    // The network's inputs and then each layer's outputs; and the gradients of the latter.
    std::vector<Matrix> values;
    std::vector<Matrix> gradients;
  };

  explicit Mlp(Tensors parameters);

  [[nodiscard]] Pass MakePass() const;

  // From the first `rows` of pass.values.front() to those of pass.values.back().
  void Forward(int rows, Pass& pass) const;
  // Then from those of pass.gradients.back(), adding to `of_parameters`.
  void Backward(int rows, Pass& pass, Tensors& of_parameters) const;

  // After a change to these, call Transpose.
  Tensors& parameters() { return parameters_; }
  void Transpose();

 private:
  Tensors parameters_;
  // By layer, [inputs, outputs].
  std::vector<Matrix> transposed_;
};

}  // namespace landfall::ppo::cpu
