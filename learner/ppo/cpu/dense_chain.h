#pragma once

#include <span>
#include <vector>

#include "learner/ppo/backend.h"
#include "policy/kernel/matrix.h"

namespace landfall::ppo::cpu {

using policy::Matrix;

// A chain of dense layers, whose backward pass is written out. If the packing has two parts, each
// row of inputs, outputs or their gradients has the sums of the mirror partners in its first half,
// and their differences in its second. Threads may share it, each with a Pass of its own.
class DenseChain {
 public:
  // Few enough that a tile's activations and the weights stay in the L2 cache.
  static constexpr int kTileRows = 192;

  // A matrix in the forms that products read, as Stage describes them.
  struct Operand {
    Operand(int rows, int width, bool has_bfloat16);

    Matrix floats;
    Matrix paired_columns;
    Matrix paired_rows;
  };

  // The buffers for one tile's forward and backward pass.
  struct Pass {
    explicit Pass(const DenseChain& chain);

    // The caller writes these two.
    Matrix& inputs() { return activations.front().floats; }
    Matrix& output_gradients() { return gradients.back().floats; }
    [[nodiscard]] const Matrix& outputs() const { return sums.back(); }

    // By layer: what it reads, what it computes, and the gradients of the latter.
    std::vector<Operand> activations;
    std::vector<Matrix> sums;
    std::vector<Operand> gradients;
    // Some packed rows of a gradient.
    std::vector<float> scratch;
  };

  // `packing` must outlive it.
  DenseChain(const policy::graph::Graph& network, const Packing& packing, Precision precision);

  // The index in the packing of the tensor that follows the layers' own.
  [[nodiscard]] int tensors() const { return 2 * static_cast<int>(layers_.size()); }
  // The columns of one part of the inputs, with their padding.
  [[nodiscard]] int input_width() const { return layers_.front().input_width; }

  void SetParameters(const Block& block, std::span<const float> packed);

  // `rows` is even. With `is_exact`, the products are in float32.
  void Forward(int rows, bool is_exact, Pass& pass) const;
  // After Forward, gives `term` the gradient of every layer's parameters.
  void Backward(int rows, Pass& pass, GradientSink::Term& term) const;

 private:
  struct Layer {
    policy::Activation activation;
    // For one part: the inputs, as an even number and as whole cache lines; and the outputs,
    // likewise.
    int inputs;
    int input_width;
    int outputs;
    int width;
    // [inputs, parts * width]
    Operand weight;
    // [parts * width, input_width], with neighbouring rows in a word for bfloat16.
    Matrix transposed;
    Matrix bias;
  };

  void Transpose(Layer& layer, int first_row, int rows) const;
  void AddWeightGradient(int index, int rows, Pass& pass, GradientSink::Term& term) const;
  void PassGradientBack(int index, int rows, Pass& pass) const;

  const Packing& packing_;
  int parts_;
  bool is_bfloat16_;
  std::vector<Layer> layers_;
};

}  // namespace landfall::ppo::cpu
