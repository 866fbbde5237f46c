#include "policy/graph/interpreter.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>

namespace landfall::policy::graph {
namespace {

// A multiple of every kernel's tile.
constexpr int kMostTileRows = 24;
// 256 KB, which fits in the L2 cache beside the weights.
constexpr ptrdiff_t kTileFloats = 1 << 16;

int Padded(int width) { return (width + kLine - 1) / kLine * kLine; }

float Sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

template <typename Array>
Array ArrayAt(const float* values) {
  Array array;
  std::copy_n(values, array.size(), array.begin());
  return array;
}

// Writes one row for each position of the convolution's window (im2col).
void CopyWindows(const Convolution& layer, const ImageShape& image, const float* values,
                 float* rows) {
  const ImageShape places = layer.OutputFor(image);
  const ptrdiff_t channels = image.channels;
  for (ptrdiff_t place = 0; place < places.pixels(); ++place) {
    const ptrdiff_t corner =
        (place / places.width * image.width + place % places.width) * layer.stride;
    for (ptrdiff_t y = 0; y < layer.kernel; ++y)
      rows = std::copy_n(values + (corner + y * image.width) * channels, layer.kernel * channels,
                         rows);
  }
}

}  // namespace

// Runs all steps on a few consecutive rows of the batch.
class Interpreter::Tile {
 public:
  Tile(const Interpreter& owner, const Port* ports, ptrdiff_t first_row, int rows, float* scratch)
      : owner_(owner), ports_(ports), first_row_(first_row), rows_(rows), scratch_(scratch) {}

  void Run() const {
    for (const Step& step : owner_.steps_) {
      if (step.node.op == Op::kDense) {
        Dense(step.layers[0], step.operands[0], step.node.activation, Out(step, 0));
      } else if (step.node.op == Op::kGru) {
        StepGru(step);
      } else {
        for (ptrdiff_t row = 0; row < rows_; ++row) Compute(step, row, Out(step, row));
      }
    }
    for (const auto& [place, output] : owner_.outputs_) {
      const Port& port = ports_[output.port];
      for (ptrdiff_t row = 0; port.out != nullptr && row < rows_; ++row)
        std::copy_n(At(place, row), place.width,
                    port.out + (first_row_ + row) * port.stride + output.start);
    }
  }

 private:
  [[nodiscard]] const float* At(const Place& place, ptrdiff_t row) const {
    return (place.is_constant ? owner_.constants_.data() : scratch_ + row * owner_.row_stride_) +
           place.offset;
  }
  [[nodiscard]] float* Out(const Step& step, ptrdiff_t row) const {
    return scratch_ + row * owner_.row_stride_ + step.out;
  }

  void Compute(const Step& step, ptrdiff_t row, float* __restrict out) const {
    const Node& node = step.node;
    const int width = node.width;
    const auto in = [&](size_t operand) { return At(step.operands[operand], row); };
    const auto each = [=](auto function, const auto*... values) {
      for (int i = 0; i < width; ++i) out[i] = function(values[i]...);
    };
    switch (node.op) {
      case Op::kInput:
        return each(
            std::identity(),
            ports_[node.port].in + (first_row_ + row) * ports_[node.port].stride + node.start);
      case Op::kGather:
        return each([from = in(0)](int index) { return from[index]; }, node.indices.data());
      case Op::kConcat:
        for (const Place& part : step.operands) out = std::copy_n(At(part, row), part.width, out);
        return;
      case Op::kAdd:
        return each(std::plus(), in(0), in(1));
      case Op::kSubtract:
        return each(std::minus(), in(0), in(1));
      case Op::kMultiply:
        return each(std::multiplies(), in(0), in(1));
      case Op::kDivide:
        return each(std::divides(), in(0), in(1));
      case Op::kClamp:
        return each([](float a, float low, float high) { return std::min(std::max(a, low), high); },
                    in(0), in(1), in(2));
      case Op::kSelect:
        return each([](float flag, float yes, float no) { return flag > 0 ? yes : no; }, in(0),
                    in(1), in(2));
      case Op::kAbs:
        return each([](float a) { return std::abs(a); }, in(0));
      case Op::kSqrt:
        return each([](float a) { return std::sqrt(a); }, in(0));
      case Op::kSin:
        return each([](float a) { return std::sin(a); }, in(0));
      case Op::kCos:
        return each([](float a) { return std::cos(a); }, in(0));
      case Op::kAtan:
        return each([](float a) { return std::atan(a); }, in(0));
      case Op::kFloor:
        return each([](float a) { return std::floor(a); }, in(0));
      case Op::kActivate:
        return owner_.kernel_({.rows = 1,
                               .width = Padded(width),
                               .left = out,
                               .right = out,
                               .out = out,
                               .addend = in(0),
                               .activation = node.activation});
      case Op::kSum:
        *out = std::accumulate(in(0), in(0) + step.operands[0].width, 0.0F);
        return;
      case Op::kMax:
        *out = *std::max_element(in(0), in(0) + step.operands[0].width);
        return;
      case Op::kConvolve:
        return Convolve(step, in(0), out);
      case Op::kLookUp: {
        const ptrdiff_t last = std::ssize(node.values) / width - 1;
        // fmax turns an index of NaN into 0.
        const double index = std::fmin(std::fmax(*in(0), 0.0), static_cast<double>(last));
        return each(std::identity(), &node.values[static_cast<size_t>(index) * width]);
      }
      default:
        return ComputeGeometry(step, row, out);
    }
  }

  void ComputeGeometry(const Step& step, ptrdiff_t row, float* out) const {
    const auto in = [&](size_t i) {
      return std::span(At(step.operands[i], row), step.operands[i].width);
    };
    if (step.node.op == Op::kRotate) {
      std::ranges::copy(
          policy::Rotated(ArrayAt<Quaternion>(in(0).data()), ArrayAt<Vector>(in(1).data())), out);
    } else if (step.node.op == Op::kTurn) {
      std::ranges::copy(
          policy::Turn(ArrayAt<Quaternion>(in(0).data()), ArrayAt<Quaternion>(in(1).data())), out);
    } else if (step.node.op == Op::kToolPose) {
      const Pose pose = Chain(owner_.tool_, in(0)).tool();
      std::ranges::copy(pose.orientation, std::ranges::copy(pose.position, out).out);
    } else {
      Chain::Change wish{};
      std::ranges::copy(in(2), wish.begin());
      const Chain::Change change =
          Chain(owner_.tool_, in(0)).Solve(in(1), step.node.values[0], wish);
      std::copy_n(change.begin(), step.node.width, out);
    }
  }

  // The layer's product, with its rows, its input and its output still to be set.
  static MatrixProduct ProductOf(const Layer& layer, Activation activation) {
    return {.depth = layer.weight.rows(),
            .width = layer.weight.width(),
            .left_depth_step = 1,
            .right = layer.weight.Row(0),
            .right_stride = layer.weight.stride(),
            .start = layer.bias.Row(0),
            .activation = activation};
  }

  void Dense(const Layer& layer, const Place& input, Activation activation, float* out) const {
    MatrixProduct product = ProductOf(layer, activation);
    product.rows = rows_;
    product.left = At(input, 0);
    product.left_row_step = input.is_constant ? 0 : owner_.row_stride_;
    product.out = out;
    product.out_stride = owner_.row_stride_;
    owner_.kernel_(product);
  }

  void Convolve(const Step& step, const float* image, float* out) const {
    const Node& node = step.node;
    MatrixProduct product = ProductOf(step.layers[0], node.activation);
    float* windows = scratch_ + rows_ * owner_.row_stride_;
    CopyWindows(node.convolution, node.image, image, windows);
    const ptrdiff_t channels = node.convolution.channels;
    product.rows = node.convolution.OutputFor(node.image).pixels();
    product.left = windows;
    product.left_row_step = product.depth;
    // The kernel pads each pixel's channels to whole lines.
    product.out =
        product.width == channels ? out : windows + ptrdiff_t{product.rows} * product.depth;
    product.out_stride = product.width;
    owner_.kernel_(product);
    for (ptrdiff_t pixel = 0; product.out != out && pixel < product.rows; ++pixel)
      std::copy_n(product.out + pixel * product.width, channels, out + pixel * channels);
  }

  // Each row of the scratch space holds the next memory, and then the outputs of the two layers.
  void StepGru(const Step& step) const {
    const ptrdiff_t size = step.node.width;
    const ptrdiff_t from_input = Padded(step.node.width);
    const ptrdiff_t from_memory = from_input + step.layers[0].weight.width();
    Dense(step.layers[0], step.operands[0], Activation::kNone, Out(step, 0) + from_input);
    Dense(step.layers[1], step.operands[1], Activation::kNone, Out(step, 0) + from_memory);
    for (ptrdiff_t row = 0; row < rows_; ++row) {
      float* out = Out(step, row);
      const float* x = out + from_input;
      const float* m = out + from_memory;
      const float* memory = At(step.operands[1], row);
      for (ptrdiff_t i = 0; i < size; ++i) {
        const float reset = Sigmoid(x[i] + m[i]);
        const float update = Sigmoid(x[size + i] + m[size + i]);
        // This is tanh, in a third of its time.
        const float candidate = 2 * Sigmoid(2 * (x[2 * size + i] + reset * m[2 * size + i])) - 1;
        out[i] = candidate + update * (memory[i] - candidate);
      }
    }
  }

  const Interpreter& owner_;
  const Port* ports_;
  ptrdiff_t first_row_;
  int rows_;
  float* scratch_;
};

Interpreter::Layer::Layer(const Node& weight_node, const Node& bias_node)
    : weight(weight_node.width, weight_node.rows), bias(1, weight_node.rows) {
  std::ranges::copy(bias_node.values, bias.Row(0));
  for (ptrdiff_t out = 0; out < weight.columns(); ++out) {
    for (ptrdiff_t in = 0; in < weight.rows(); ++in)
      weight.Row(in)[out] = weight_node.values[out * weight.rows() + in];
  }
}

Interpreter::Interpreter(const Graph& graph, ProductKernel kernel)
    : kernel_(kernel), tool_(graph.tool) {
  // A constant of one value is repeated to the width of its widest user.
  std::vector<int> repeats(graph.nodes.size(), 1);
  for (const Node& node : graph.nodes) {
    if (!IsElementwise(node.op)) continue;
    for (const int operand : node.operands)
      repeats[operand] = std::max(repeats[operand], node.width);
  }
  std::vector<Place> places;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kConstant || node.op == Op::kParameter) {
      const int copies = node.rows > 0 ? 0 : (node.width == 1 ? repeats[places.size()] : 1);
      places.push_back({std::ssize(constants_), node.width, /*is_constant=*/true});
      for (int i = 0; i < copies; ++i)
        constants_.insert(constants_.end(), node.values.begin(), node.values.end());
      continue;
    }
    if (node.op == Op::kSlice) {
      const Place whole = places[node.operands[0]];
      places.push_back({whole.offset + node.start, node.width, whole.is_constant});
      continue;
    }
    Step& step = steps_.emplace_back(Step{.node = node, .out = row_stride_});
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Node& operand = graph.nodes[node.operands[i]];
      step.operands.push_back(places[node.operands[i]]);
      if (operand.rows > 0) step.layers.emplace_back(operand, graph.nodes[node.operands[i + 1]]);
    }
    places.push_back({row_stride_, node.width});
    row_stride_ += Padded(node.width) + (node.op == Op::kGru ? 2 * Padded(3 * node.width) : 0);
    if (node.op == Op::kConvolve) {
      const Matrix& weight = step.layers[0].weight;
      const size_t pixels = node.convolution.OutputFor(node.image).pixels();
      window_floats_ = std::max(window_floats_, pixels * (weight.rows() + weight.width()));
    }
  }
  for (const Output& output : graph.outputs) outputs_.emplace_back(places[output.node], output);
  // The kernel reads whole lines, which may reach past the last constant.
  constants_.resize(constants_.size() + kLine);
  // With an odd number of lines to a row, rows do not crowd into a few of a cache's sets.
  row_stride_ |= kLine;
  tile_rows_ = static_cast<int>(std::clamp<ptrdiff_t>(kTileFloats / row_stride_, 1, kMostTileRows));
}

size_t Interpreter::ScratchSize(int rows) const {
  return std::min(rows, tile_rows_) * row_stride_ + window_floats_ + kLine;
}

void Interpreter::Run(std::initializer_list<Port> ports, int rows, std::span<float> scratch) const {
  // Vectors that straddle two cache lines are slower.
  void* start = scratch.data();
  size_t bytes = scratch.size_bytes();
  auto* aligned = static_cast<float*>(std::align(kLine * sizeof(float), 1, start, bytes));
  for (int first = 0; first < rows; first += tile_rows_)
    Tile(*this, ports.begin(), first, std::min(tile_rows_, rows - first), aligned).Run();
}

}  // namespace landfall::policy::graph
