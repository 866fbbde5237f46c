#include "learner/ppo/libtorch/forward.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "policy/network/network.h"

namespace landfall::ppo::libtorch {
namespace {

using policy::Activation;
using policy::graph::Node;
using policy::graph::Op;

// A view in LibTorch's order of axes. Its memory stays "channels last", which is the faster on a
// CPU.
at::Tensor AsNchw(const at::Tensor& rows, const policy::ImageShape& shape) {
  return rows.unflatten(1, {shape.height, shape.width, shape.channels}).permute({0, 3, 1, 2});
}

at::Tensor Activated(const at::Tensor& values, Activation activation) {
  switch (activation) {
    case Activation::kElu:
      return at::elu(values);
    case Activation::kRelu:
      return values.relu();
    case Activation::kSilu:
      return at::silu(values);
    case Activation::kTanh:
      return values.tanh();
    case Activation::kNone:
      break;
  }
  return values;
}

}  // namespace

ForwardPass::ForwardPass(const policy::graph::Graph& graph, std::span<const at::Tensor> parameters,
                         at::Tensor inputs)
    : graph_(graph), inputs_(std::move(inputs)) {
  Run(parameters, {}, {});
}

ForwardPass::ForwardPass(const policy::graph::Graph& graph, std::span<const at::Tensor> parameters,
                         const SequenceTensors& sequences, const at::Tensor& rows)
    : graph_(graph), inputs_(sequences.inputs.flatten(0, 1)) {
  Run(parameters, sequences, rows);
}

// All that comes before the GRU is computed for every step, and what follows it only for `rows`.
void ForwardPass::Run(std::span<const at::Tensor> parameters, const SequenceTensors& sequences,
                      const at::Tensor& rows) {
  auto parameter = parameters.begin();
  for (const Node& node : graph_.nodes) {
    if (node.op != Op::kGru) {
      values_.push_back(node.op == Op::kParameter ? *parameter++ : Compute(node));
      continue;
    }
    const auto in = [&](size_t i) { return values_[node.operands[i]]; };
    const at::Tensor steps = in(0).unflatten(0, {-1, sequences.inputs.size(1)});
    values_.push_back(RunGru(std::vector{in(2), in(3), in(4), in(5)},
                             {steps, sequences.memories, sequences.continues}));
    if (rows.defined()) KeepRows(rows);
  }
}

void ForwardPass::KeepRows(const at::Tensor& rows) {
  std::vector<bool> is_read(graph_.nodes.size());
  for (size_t i = values_.size(); i < graph_.nodes.size(); ++i) {
    for (const int operand : graph_.nodes[i].operands) is_read[operand] = true;
    if (graph_.nodes[i].op == Op::kInput || graph_.nodes[i].op == Op::kGru)
      throw std::invalid_argument(
          "a recurrent network may have only one GRU, and must read all of its inputs before it");
  }
  for (const policy::graph::Output& output : graph_.outputs) is_read[output.node] = true;
  for (size_t i = 0; i < values_.size(); ++i) {
    // Constants and learned vectors have no rows.
    if (is_read[i] && values_[i].dim() == 2 && graph_.nodes[i].op != Op::kParameter)
      values_[i] = values_[i].index_select(0, rows);
  }
}

at::Tensor ForwardPass::Compute(const Node& node) const {
  const auto in = [&](size_t i) -> const at::Tensor& { return values_[node.operands[i]]; };
  switch (node.op) {
    case Op::kInput:
      // The GRU takes its memory from the sequences.
      return node.port == policy::kNetworkInput ? inputs_.narrow(1, node.start, node.width)
                                                : at::Tensor();
    case Op::kConstant:
      return at::tensor(at::ArrayRef(node.values), at::kFloat).to(inputs_.device());
    case Op::kSlice:
      return in(0).narrow(-1, node.start, node.width);
    case Op::kGather:
      return in(0).index_select(
          -1, at::tensor(at::ArrayRef(node.indices), at::kLong).to(inputs_.device()));
    case Op::kConcat: {
      std::vector<at::Tensor> parts(node.operands.size());
      for (size_t i = 0; i < parts.size(); ++i) parts[i] = in(i);
      return at::cat(parts, 1);
    }
    case Op::kAdd:
      return in(0) + in(1);
    case Op::kSubtract:
      return in(0) - in(1);
    case Op::kMultiply:
      return in(0) * in(1);
    case Op::kDivide:
      return in(0) / in(1);
    case Op::kClamp:
      return in(0).clamp(in(1), in(2));
    case Op::kSelect:
      return at::where(in(0) > 0, in(1), in(2));
    case Op::kAbs:
      return in(0).abs();
    case Op::kSqrt:
      return in(0).sqrt();
    case Op::kSin:
      return in(0).sin();
    case Op::kCos:
      return in(0).cos();
    case Op::kActivate:
      return Activated(in(0), node.activation);
    case Op::kSum:
      return in(0).sum(-1, /*keepdim=*/true);
    case Op::kMax:
      return in(0).amax(-1, /*keepdim=*/true);
    case Op::kDense:
      return Activated(at::linear(in(0), in(1), in(2)), node.activation);
    case Op::kConvolve:
      return Activated(at::conv2d(AsNchw(in(0).contiguous(), node.image),
                                  AsNchw(in(1), node.convolution.WindowIn(node.image)), in(2),
                                  node.convolution.stride)
                           .permute({0, 2, 3, 1})
                           .flatten(1),
                       node.activation);
    default:
      throw std::invalid_argument(
          "the network has a graph operation that the learner cannot differentiate");
  }
}

at::Tensor ForwardPass::Output(int port) const {
  const auto output = std::ranges::find(graph_.outputs, port, &policy::graph::Output::port);
  return output == graph_.outputs.end() ? at::Tensor() : values_[output->node];
}

}  // namespace landfall::ppo::libtorch
