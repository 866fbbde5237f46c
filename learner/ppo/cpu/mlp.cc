#include "learner/ppo/cpu/mlp.h"

#include <utility>

namespace landfall::ppo::cpu {
namespace {

using policy::Activation;
using policy::MatrixProduct;
using policy::graph::Op;

// The product of the first `rows` rows of `left` with `right`.
MatrixProduct ProductOf(int rows, const Matrix& left, const Matrix& right, Matrix& out) {
  return {.rows = rows,
          .depth = left.columns(),
          .width = out.width(),
          .left = left.Row(0),
          .left_row_step = left.stride(),
          .left_depth_step = 1,
          .right = right.Row(0),
          .right_stride = right.stride(),
          .out = out.Row(0),
          .out_stride = out.stride()};
}

// The derivatives of the other activations follow from their outputs.
bool SlopeNeedsInput(Activation activation) { return activation == Activation::kSilu; }

void Accumulate(MatrixProduct product) {
  product.addend = product.out;
  product.addend_stride = product.out_stride;
  Multiply(product);
}

}  // namespace

// The nodes must be the input, and then the weight, the bias and the product of each layer.
bool Mlp::CanBe(const policy::graph::Graph& network) {
  const auto& nodes = network.nodes;
  for (int i = 3; i < std::ssize(nodes); i += 3) {
    if (nodes[i].op != Op::kDense || nodes[i].operands != std::vector{i - 3, i - 2, i - 1})
      return false;
  }
  return nodes.size() % 3 == 1 && nodes.front().op == Op::kInput && network.outputs.size() == 1 &&
         nodes.back().activation == Activation::kNone;
}

Mlp::Mlp(const policy::graph::Graph& network, Tensors parameters)
    : first_input_(network.nodes.front().start), parameters_(std::move(parameters)) {
  for (const policy::graph::Node& node : network.nodes) {
    if (node.op == Op::kDense) activations_.push_back(node.activation);
  }
  for (size_t i = 0; i + 1 < parameters_.size(); i += 2)
    transposed_.emplace_back(parameters_[i].columns(), parameters_[i].rows());
  Transpose();
}

void Mlp::Transpose() {
  for (size_t layer = 0; layer < transposed_.size(); ++layer) {
    Matrix& to = transposed_[layer];
    const Matrix& from = parameters_[2 * layer];
    for (int row = 0; row < to.rows(); ++row) {
      for (int column = 0; column < to.columns(); ++column)
        to.Row(row)[column] = from.Row(column)[row];
    }
  }
}

Mlp::Pass Mlp::MakePass() const {
  Pass pass;
  pass.values.emplace_back(kTileRows, transposed_.front().rows());
  for (const Matrix& weight : transposed_) {
    pass.values.emplace_back(kTileRows, weight.columns());
    pass.gradients.emplace_back(kTileRows, weight.columns());
    pass.sums.emplace_back(SlopeNeedsInput(activations_[pass.sums.size()]) ? kTileRows : 0,
                           weight.columns());
  }
  return pass;
}

void Mlp::Forward(int rows, Pass& pass) const {
  for (size_t layer = 0; layer < transposed_.size(); ++layer) {
    MatrixProduct product =
        ProductOf(rows, pass.values[layer], transposed_[layer], pass.values[layer + 1]);
    product.addend = parameters_[2 * layer + 1].Row(0);
    product.activation = activations_[layer];
    if (SlopeNeedsInput(product.activation)) product.before_activation = pass.sums[layer].Row(0);
    Multiply(product);
  }
}

void Mlp::Backward(int rows, Pass& pass, Tensors& parameter_gradients) const {
  for (size_t layer = transposed_.size(); layer-- > 0;) {
    const Matrix& output_gradient = pass.gradients[layer];
    const Matrix& inputs = pass.values[layer];

    // The transpose of `output_gradient`, times the inputs.
    MatrixProduct weight_gradient =
        ProductOf(rows, output_gradient, inputs, parameter_gradients[2 * layer]);
    std::swap(weight_gradient.rows, weight_gradient.depth);
    std::swap(weight_gradient.left_row_step, weight_gradient.left_depth_step);
    Accumulate(weight_gradient);

    // A row of ones, times `output_gradient`.
    const float one = 1;
    Accumulate({.rows = 1,
                .depth = rows,
                .width = output_gradient.width(),
                .left = &one,
                .right = output_gradient.Row(0),
                .right_stride = output_gradient.stride(),
                .out = parameter_gradients[2 * layer + 1].Row(0)});

    if (layer == 0) break;
    MatrixProduct input_gradient =
        ProductOf(rows, output_gradient, parameters_[2 * layer], pass.gradients[layer - 1]);
    input_gradient.activation = activations_[layer - 1];
    input_gradient.slope_at =
        (SlopeNeedsInput(input_gradient.activation) ? pass.sums[layer - 1] : inputs).Row(0);
    Multiply(input_gradient);
  }
}

}  // namespace landfall::ppo::cpu
