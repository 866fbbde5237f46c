#include "learner/ppo/cpu/mlp.h"

#include <utility>

namespace landfall::ppo::cpu {
namespace {

using Finish = Product::Finish;

// Of the first `rows` of `left`.
Product Plain(int rows, const Matrix& left, const Matrix& right, Matrix& out) {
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

void Multiply(Product product, Finish finish, const Matrix& extra) {
  product.finish = finish;
  product.extra = extra.Row(0);
  Multiply(product);
}

}  // namespace

Mlp::Mlp(Tensors parameters) : parameters_(std::move(parameters)) {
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
  }
  return pass;
}

void Mlp::Forward(int rows, Pass& pass) const {
  for (size_t layer = 0; layer < transposed_.size(); ++layer) {
    Multiply(Plain(rows, pass.values[layer], transposed_[layer], pass.values[layer + 1]),
             layer + 1 < transposed_.size() ? Finish::kAddBiasThenElu : Finish::kAddBias,
             parameters_[2 * layer + 1]);
  }
}

void Mlp::Backward(int rows, Pass& pass, Tensors& of_parameters) const {
  for (size_t layer = transposed_.size(); layer-- > 0;) {
    const Matrix& of_outputs = pass.gradients[layer];
    const Matrix& inputs = pass.values[layer];

    // The transpose of `of_outputs`, times the inputs.
    Product of_weight = Plain(rows, of_outputs, inputs, of_parameters[2 * layer]);
    std::swap(of_weight.rows, of_weight.depth);
    std::swap(of_weight.left_row_step, of_weight.left_depth_step);
    of_weight.finish = Finish::kAddToOut;
    Multiply(of_weight);

    // A row of ones, times `of_outputs`.
    const float one = 1;
    Multiply({.rows = 1,
              .depth = rows,
              .width = of_outputs.width(),
              .left = &one,
              .right = of_outputs.Row(0),
              .right_stride = of_outputs.stride(),
              .out = of_parameters[2 * layer + 1].Row(0),
              .finish = Finish::kAddToOut});

    if (layer > 0)
      Multiply(Plain(rows, of_outputs, parameters_[2 * layer], pass.gradients[layer - 1]),
               Finish::kTimesEluSlope, inputs);
  }
}

}  // namespace landfall::ppo::cpu
