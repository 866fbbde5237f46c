#include "learner/ppo/cpu/dense_chain.h"

#include <algorithm>
#include <cstring>

#include "learner/ppo/cpu/kernels.h"

namespace landfall::ppo::cpu {
namespace {

using policy::Activation;
using policy::kLine;

// A weight's gradient is computed this many rows at a time, and rounded while it is in the cache.
constexpr int kGradientRows = 32;

int Even(size_t count) { return static_cast<int>(count + count % 2); }

void Multiply(bool is_bfloat16, const policy::MatrixProduct& product) {
  (is_bfloat16 ? BestKernels().multiply_bfloat16 : policy::Multiply)(product);
}

// The stage that leaves `values` as they are.
Stage StageOf(int rows, Matrix& values) {
  return {
      .rows = rows, .width = values.width(), .stride = values.stride(), .values = values.Row(0)};
}

}  // namespace

DenseChain::Operand::Operand(int rows, int width, bool has_bfloat16)
    : floats(rows, width),
      paired_columns(has_bfloat16 ? rows : 0, width),
      paired_rows(has_bfloat16 ? rows / 2 : 0, width) {}

DenseChain::Pass::Pass(const DenseChain& chain) {
  for (const Layer& layer : chain.layers_) {
    const int width = chain.parts_ * layer.width;
    activations.emplace_back(kTileRows, chain.parts_ * layer.input_width, chain.is_bfloat16_);
    sums.emplace_back(kTileRows, width);
    gradients.emplace_back(kTileRows, width, chain.is_bfloat16_);
    scratch.resize(std::max(scratch.size(), size_t{kGradientRows} * width));
  }
}

DenseChain::DenseChain(const policy::graph::Graph& network, const Packing& packing,
                       Precision precision)
    : packing_(packing), parts_(packing.parts), is_bfloat16_(precision == Precision::kBfloat16) {
  for (const policy::graph::Node& node : network.nodes) {
    if (node.op != policy::graph::Op::kDense) continue;
    const PackedTensor& weight = packing.tensors[tensors()];
    const int inputs = Even(weight.inputs.size());
    const int input_width = (inputs + kLine - 1) / kLine * kLine;
    const int width = parts_ * weight.width;
    // No gradient passes back through the first layer.
    const int transposed_rows = layers_.empty() ? 0 : width / (is_bfloat16_ ? 2 : 1);
    layers_.push_back({node.activation, inputs, input_width, Even(weight.outputs.size()),
                       weight.width, Operand(inputs, width, is_bfloat16_),
                       Matrix(transposed_rows, input_width), Matrix(1, width)});
  }
}

void DenseChain::SetParameters(const Block& block, std::span<const float> packed) {
  Layer& layer = layers_[block.tensor / 2];
  const bool is_bias = block.tensor % 2 == 1;
  const int width = layer.width;
  const int row_size = parts_ * width;
  const auto first =
      static_cast<int>((block.offset - packing_.tensors[block.tensor].place.offset) / row_size);
  const auto rows = static_cast<int>(block.size / row_size);
  for (int row = 0; row < rows; ++row) {
    const float* from = &packed[block.offset + int64_t{row} * row_size];
    float* to = is_bias ? layer.bias.Row(0) : layer.weight.floats.Row(first + row);
    if (parts_ == 1) std::copy_n(from, width, to);
    for (int i = 0; parts_ == 2 && i < width; ++i) {
      to[i] = (from[i] + from[width + i]) / 2;
      // The constant that a bias multiplies has no odd part.
      to[width + i] = is_bias ? 0 : (from[i] - from[width + i]) / 2;
    }
  }
  if (is_bias) return;
  if (is_bfloat16_) {
    Stage stage = StageOf(rows, layer.weight.floats);
    stage.values = layer.weight.floats.Row(first);
    stage.paired_columns = layer.weight.paired_columns.Row(first);
    stage.paired_rows = layer.weight.paired_rows.Row(first / 2);
    BestKernels().stage(stage);
  }
  Transpose(layer, first, rows);
}

void DenseChain::Transpose(Layer& layer, int first_row, int rows) const {
  const Matrix& from = is_bfloat16_ ? layer.weight.paired_columns : layer.weight.floats;
  const ptrdiff_t stride = from.stride();
  for (int column = 0; column < layer.transposed.rows(); ++column) {
    const float* source = from.Row(first_row) + column;
    float* to = layer.transposed.Row(column) + first_row;
    for (int row = 0; row < rows; ++row)
      std::memcpy(to + row, source + row * stride, sizeof(float));
  }
}

void DenseChain::Forward(int rows, bool is_exact, Pass& pass) const {
  const bool rounds = is_bfloat16_ && !is_exact;
  const int per_word = rounds ? 2 : 1;
  for (size_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    Operand& inputs = pass.activations[index];
    Stage stage = StageOf(rows, index == 0 ? inputs.floats : pass.sums[index - 1]);
    if (index > 0) {
      stage.activation = layers_[index - 1].activation;
      stage.is_mirrored = parts_ == 2;
      if (!rounds) stage.floats = inputs.floats.Row(0);
    }
    if (rounds) stage.paired_columns = inputs.paired_columns.Row(0);
    if (is_bfloat16_) stage.paired_rows = inputs.paired_rows.Row(0);
    if (index > 0 || is_bfloat16_) BestKernels().stage(stage);

    const Matrix& left = rounds ? inputs.paired_columns : inputs.floats;
    const Matrix& right = rounds ? layer.weight.paired_rows : layer.weight.floats;
    Matrix& out = pass.sums[index];
    for (ptrdiff_t part = 0; part < parts_; ++part) {
      Multiply(rounds, {.rows = rows,
                        .depth = layer.inputs / per_word,
                        .width = layer.width,
                        .left = left.Row(0) + part * layer.input_width / per_word,
                        .left_row_step = left.stride(),
                        .left_depth_step = 1,
                        .right = right.Row(0) + part * layer.width,
                        .right_stride = right.stride(),
                        .out = out.Row(0) + part * layer.width,
                        .out_stride = out.stride(),
                        .start = layer.bias.Row(0) + part * layer.width});
    }
  }
}

void DenseChain::Backward(int rows, Pass& pass, GradientSink::Term& term) const {
  for (int index = static_cast<int>(layers_.size()); index-- > 0;) {
    const Layer& layer = layers_[index];
    Operand& gradients = pass.gradients[index];
    Stage stage = StageOf(rows, gradients.floats);
    stage.activation = layer.activation;
    stage.slope_at = pass.sums[index].Row(0);
    stage.is_mirrored = parts_ == 2 && index + 1 < std::ssize(layers_);
    if (is_bfloat16_) {
      stage.paired_rows = gradients.paired_rows.Row(0);
      if (index > 0) stage.paired_columns = gradients.paired_columns.Row(0);
    } else {
      stage.floats = stage.values;
    }
    const std::span<float> of_bias = std::span(pass.scratch).first(stage.width);
    std::ranges::fill(of_bias, 0);
    stage.column_sums = of_bias.data();
    BestKernels().stage(stage);
    std::ranges::fill(of_bias.subspan(layer.width), 0);
    term.Add(2 * index + 1, packing_.tensors[2 * index + 1].place.offset, of_bias);

    AddWeightGradient(index, rows, pass, term);
    if (index > 0) PassGradientBack(index, rows, pass);
  }
}

// The transpose of the layer's inputs, times the gradients of its outputs.
void DenseChain::AddWeightGradient(int index, int rows, Pass& pass,
                                   GradientSink::Term& term) const {
  const Layer& layer = layers_[index];
  const auto form = is_bfloat16_ ? &Operand::paired_rows : &Operand::floats;
  const Matrix& left = pass.activations[index].*form;
  const Matrix& right = pass.gradients[index].*form;
  const int64_t row_size = int64_t{parts_} * layer.width;
  const int tensor = 2 * index;
  for (int first = 0; first < layer.inputs; first += kGradientRows) {
    const int count = std::min(kGradientRows, layer.inputs - first);
    for (ptrdiff_t part = 0; part < parts_; ++part) {
      Multiply(is_bfloat16_, {.rows = count,
                              .depth = is_bfloat16_ ? rows / 2 : rows,
                              .width = layer.width,
                              .left = left.Row(0) + part * layer.input_width + first,
                              .left_row_step = 1,
                              .left_depth_step = left.stride(),
                              .right = right.Row(0) + part * layer.width,
                              .right_stride = right.stride(),
                              .out = &pass.scratch[part * layer.width],
                              .out_stride = row_size});
    }
    term.Add(tensor, packing_.tensors[tensor].place.offset + first * row_size,
             std::span(pass.scratch).first(count * row_size));
  }
}

void DenseChain::PassGradientBack(int index, int rows, Pass& pass) const {
  const Layer& layer = layers_[index];
  const int per_word = is_bfloat16_ ? 2 : 1;
  const Operand& gradients = pass.gradients[index];
  const Matrix& left = is_bfloat16_ ? gradients.paired_columns : gradients.floats;
  Matrix& out = pass.gradients[index - 1].floats;
  for (ptrdiff_t part = 0; part < parts_; ++part) {
    const ptrdiff_t first_word = part * layer.width / per_word;
    Multiply(is_bfloat16_, {.rows = rows,
                            .depth = layer.outputs / per_word,
                            .width = layer.input_width,
                            .left = left.Row(0) + first_word,
                            .left_row_step = left.stride(),
                            .left_depth_step = 1,
                            .right = layer.transposed.Row(first_word),
                            .right_stride = layer.transposed.stride(),
                            .out = out.Row(0) + part * layer.input_width,
                            .out_stride = out.stride()});
  }
}

}  // namespace landfall::ppo::cpu
