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

// Any node that only combines `values`, the results of the nodes before it.
at::Tensor Compute(const Node& node, std::span<const at::Tensor> values, at::ScalarType type) {
  const auto in = [&](size_t i) -> const at::Tensor& { return values[node.operands[i]]; };
  switch (node.op) {
    case Op::kSlice:
      return in(0).narrow(-1, node.start, node.width);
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
      return Activated(type == at::kFloat ? at::linear(in(0), in(1), in(2))
                                          : at::linear(in(0).to(type), in(1).to(type)) + in(2),
                       node.activation);
    case Op::kConvolve:
      return Activated(at::conv2d(AsNchw(in(0).to(type).contiguous(), node.image),
                                  AsNchw(in(1).to(type), node.convolution.WindowIn(node.image)),
                                  in(2).to(type), node.convolution.stride)
                           .permute({0, 2, 3, 1})
                           .flatten(1)
                           .to(at::kFloat),
                       node.activation);
    default:
      throw std::invalid_argument(
          "the network has a graph operation that the learner cannot differentiate");
  }
}

}  // namespace

Forward::Forward(const policy::graph::Graph& graph, at::Device device) : graph_(graph) {
  for (const Node& node : graph.nodes) {
    at::Tensor& constant = constants_.emplace_back();
    if (node.op == Op::kConstant)
      constant = at::tensor(at::ArrayRef(node.values), at::kFloat).to(device);
    if (node.op == Op::kGather)
      constant = at::tensor(at::ArrayRef(node.indices), at::kLong).to(device);
  }
}

Forward::Result Forward::Run(std::span<const at::Tensor> parameters, const at::Tensor& inputs,
                             const Sequences& sequences, at::ScalarType type) const {
  std::vector<at::Tensor> values(graph_.nodes.size());
  auto parameter = parameters.begin();
  for (size_t index = 0; index < values.size(); ++index) {
    const Node& node = graph_.nodes[index];
    const auto in = [&](size_t i) { return values[node.operands[i]]; };
    switch (node.op) {
      case Op::kParameter:
        values[index] = *parameter++;
        break;
      case Op::kConstant:
        values[index] = constants_[index];
        break;
      case Op::kInput:
        // The GRU takes its memory from the sequences.
        if (node.port == policy::kNetworkInput)
          values[index] = inputs.narrow(1, node.start, node.width);
        break;
      case Op::kGather:
        values[index] = in(0).index_select(-1, constants_[index]);
        break;
      case Op::kGru:
        values[index] = RunGru(std::vector{in(2), in(3), in(4), in(5)}, in(0), sequences);
        break;
      default:
        values[index] = Compute(node, values, type);
    }
  }
  const auto output = [&](int port) {
    const auto found = std::ranges::find(graph_.outputs, port, &policy::graph::Output::port);
    return found == graph_.outputs.end() ? at::Tensor() : values[found->node];
  };
  return {output(policy::kNetworkOutput), output(policy::kNetworkLatent)};
}

}  // namespace landfall::ppo::libtorch
