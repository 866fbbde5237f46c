#include "policy/graph/graph.h"
#include "policy/kernel/product.h"

#include <algorithm>
#include <cmath>

namespace landfall::policy::graph {
namespace {

// Limits on the floats of one node, and of all nodes together, for one row.
constexpr int kMostValues = 1 << 26;
constexpr int64_t kMostValuesInAll = int64_t{1} << 27;

// Works out the width of one node's result.
class WidthInference {
 public:
  WidthInference(const Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  [[nodiscard]] int64_t Width() const {
    const int width = node_.width;
    switch (node_.op) {
      case Op::kInput:
        return HasOperands(0) && IsWithin(node_.port, kMostPorts) &&
                       IsWithin(node_.start, kMostValues)
                   ? width
                   : 0;
      case Op::kConstant:
        return HasOperands(0) && node_.rows == 0 ? std::ssize(node_.values) : 0;
      case Op::kParameter:
        return HasOperands(0) && node_.rows >= 0 ? width : 0;
      case Op::kSlice:
        return HasOperands(1) && node_.start >= 0 && int64_t{node_.start} + width <= OperandWidth(0)
                   ? width
                   : 0;
      case Op::kGather:
        return HasOperands(1) &&
                       std::ranges::all_of(node_.indices,
                                           [this](int i) { return IsWithin(i, OperandWidth(0)); })
                   ? std::ssize(node_.indices)
                   : 0;
      case Op::kConcat:
        return Joined();
      case Op::kAdd:
      case Op::kSubtract:
      case Op::kMultiply:
      case Op::kDivide:
        return Elementwise(2);
      case Op::kClamp:
      case Op::kSelect:
        return Elementwise(3);
      case Op::kAbs:
      case Op::kSqrt:
      case Op::kSin:
      case Op::kCos:
      case Op::kAtan:
      case Op::kFloor:
      case Op::kActivate:
        return Elementwise(1);
      case Op::kSum:
      case Op::kMax:
        return HasOperands(1) && OperandWidth(0) > 0 ? 1 : 0;
      case Op::kDense:
        return HasOperands(3) ? LayerOutputs(1, OperandWidth(0)) : 0;
      case Op::kConvolve:
        return HasOperands(3) ? Convolved() : 0;
      case Op::kGru:
        return HasOperands(6) && LayerOutputs(2, OperandWidth(0)) == 3 * OperandWidth(1) &&
                       LayerOutputs(4, OperandWidth(1)) == 3 * OperandWidth(1)
                   ? OperandWidth(1)
                   : 0;
      case Op::kRotate:
        return HasOperands(2) && OperandWidth(0) == 4 && OperandWidth(1) == 3 ? 3 : 0;
      case Op::kTurn:
        return HasOperands(2) && OperandWidth(0) == 4 && OperandWidth(1) == 4 ? 3 : 0;
      case Op::kToolPose:
        return HasOperands(1) && MovesTool() ? 7 : 0;
      case Op::kToolStep:
        return HasOperands(3) && MovesTool() && (OperandWidth(1) == 3 || OperandWidth(1) == 6) &&
                       node_.values.size() == 1 && OperandWidth(2) == std::ssize(graph_.tool.links)
                   ? OperandWidth(2)
                   : 0;
      case Op::kLookUp:
        return HasOperands(1) && OperandWidth(0) == 1 && width > 0 && !node_.values.empty() &&
                       node_.values.size() % width == 0
                   ? width
                   : 0;
    }
    return 0;
  }

 private:
  static bool IsWithin(int index, int64_t size) { return index >= 0 && index < size; }

  [[nodiscard]] bool HasOperands(size_t operands) const {
    return node_.operands.size() == operands;
  }
  [[nodiscard]] const Node& Operand(size_t i) const { return graph_.nodes[node_.operands[i]]; }
  // The width of an operand that is a vector, and 0 for a matrix.
  [[nodiscard]] int64_t OperandWidth(size_t i) const {
    return Operand(i).rows == 0 ? Operand(i).width : 0;
  }

  [[nodiscard]] int64_t Joined() const {
    int64_t width = 0;
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      if (OperandWidth(i) == 0) return 0;
      width += OperandWidth(i);
    }
    return width;
  }

  [[nodiscard]] int64_t Elementwise(size_t operands) const {
    if (!HasOperands(operands)) return 0;
    int64_t width = 0;
    for (size_t i = 0; i < operands; ++i) width = std::max(width, OperandWidth(i));
    for (size_t i = 0; i < operands; ++i) {
      if (OperandWidth(i) != width && (OperandWidth(i) != 1 || Operand(i).op != Op::kConstant))
        return 0;
    }
    return width;
  }

  // The outputs of the layer whose weight is the operand `i`, and whose bias is the next.
  [[nodiscard]] int64_t LayerOutputs(size_t i, int64_t inputs) const {
    const Node& weight = Operand(i);
    const bool fits = weight.op == Op::kParameter && Operand(i + 1).op == Op::kParameter &&
                      inputs > 0 && weight.width == inputs && OperandWidth(i + 1) == weight.rows;
    return fits ? weight.rows : 0;
  }

  [[nodiscard]] int64_t Convolved() const {
    const ImageShape& image = node_.image;
    const Convolution& layer = node_.convolution;
    if (std::min({image.channels, layer.kernel, layer.stride, layer.channels}) < 1 ||
        layer.kernel > std::min(image.height, image.width) ||
        1.0 * image.height * image.width * image.channels != static_cast<double>(OperandWidth(0)))
      return 0;
    const int64_t window = layer.WindowIn(image).size();
    const int64_t places = layer.OutputFor(image).pixels();
    const bool fits = LayerOutputs(1, window) == layer.channels &&
                      places * (window + layer.channels) <= kMostValues;
    return fits ? places * layer.channels : 0;
  }

  // Whether the first operand has a position for every joint of the tool's chain.
  [[nodiscard]] bool MovesTool() const {
    return OperandWidth(0) > 0 && graph_.tool.links.size() <= kLongestChain &&
           std::ranges::all_of(graph_.tool.links, [this](const ToolSpec::Link& link) {
             return IsWithin(link.joint, OperandWidth(0));
           });
  }

  const Graph& graph_;
  const Node& node_;
};

}  // namespace

int Graph::PortWidth(int port) const {
  int width = 0;
  for (const Node& node : nodes) {
    if (node.op == Op::kInput && node.port == port)
      width = std::max(width, node.start + node.width);
  }
  for (const Output& output : outputs) {
    if (output.port == port) width = std::max(width, output.start + nodes[output.node].width);
  }
  return width;
}

int WidthOf(const Graph& graph, const Node& node) {
  const int64_t width = WidthInference(graph, node).Width();
  return width > 0 && width <= kMostValues ? static_cast<int>(width) : 0;
}

bool IsWellFormed(const Graph& graph) {
  int64_t values = 0;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    const Node& node = graph.nodes[i];
    if (!std::ranges::all_of(node.operands,
                             [i](int operand) { return operand >= 0 && operand < i; }) ||
        node.width <= 0 || node.width != WidthOf(graph, node) ||
        node.activation > Activation::kTanh || (node.rows != 0 && node.op != Op::kParameter))
      return false;
    values += node.width;
    // A layer keeps a padded copy of its weights, so sharing them must not multiply the memory.
    for (const int operand : node.operands) {
      const Node& matrix = graph.nodes[operand];
      if (matrix.rows > 0) values += (matrix.rows + 2 * int64_t{kLine}) * matrix.width;
    }
    if (values > kMostValuesInAll) return false;
  }
  return std::ranges::all_of(graph.outputs, [&graph](const Output& output) {
    return output.node >= 0 && output.node < std::ssize(graph.nodes) &&
           graph.nodes[output.node].rows == 0 && output.port >= 0 && output.port < kMostPorts &&
           output.start >= 0 && output.start < kMostValues;
  });
}

bool CanRun(const Graph& graph) {
  return IsWellFormed(graph) && std::ranges::all_of(graph.nodes, [](const Node& node) {
           return node.op != Op::kParameter || std::ssize(node.values) == node.size();
         });
}

}  // namespace landfall::policy::graph
