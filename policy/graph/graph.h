// The one description of what a controller or a network computes: a list of operations on vectors.
// Workers and robots interpret it, the export writes it as ONNX, and LibTorch differentiates it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/graph/chain.h"
#include "policy/graph/image.h"
#include "policy/kernel/activation.h"

namespace landfall::policy::graph {

// The values are stored in policy files. The operands are in brackets.
enum class Op : uint8_t {
  // `width` values of the port `port`, from `start` on.
  kInput = 0,
  kConstant = 1,
  // A learned constant with a `name`: a vector, or a matrix of `rows` rows.
  kParameter = 2,
  // (a): `width` values from `start` on.
  kSlice = 3,
  // (a): the values at `indices`.
  kGather = 4,
  // (a, b, ...): their concatenation.
  kConcat = 5,

  // The operations from here to kActivate are elementwise. An operand may also be a constant of one
  // value.
  kAdd = 6,
  kSubtract = 7,
  kMultiply = 8,
  kDivide = 9,
  // (a, low, high)
  kClamp = 10,
  // (flag, a, b): a where the flag is above 0, and b elsewhere.
  kSelect = 11,
  kAbs = 12,
  kSqrt = 13,
  kSin = 14,
  kCos = 15,
  kAtan = 16,
  kFloor = 17,
  // (a): its `activation`.
  kActivate = 18,

  // (a): one value, the sum or the greatest of a's.
  kSum = 19,
  kMax = 20,

  // (input, weight [outputs, inputs], bias), followed by `activation`.
  kDense = 21,
  // The same operands, for a `convolution` of the input as an `image`.
  kConvolve = 22,
  // (input, memory, the weight and bias for the input, the weight and bias for the memory): the
  // next memory of a gated recurrent unit (Cho and others, 2014). Each layer's outputs are three
  // parts as wide as the memory h. With x those from the input and m those from h:
  //   reset = sigmoid(x0 + m0), update = sigmoid(x1 + m1), candidate = tanh(x2 + reset m2)
  //   next h = candidate + update (h - candidate)
  kGru = 23,

  // (quaternion, vector), as Rotated in pose.h.
  kRotate = 24,
  // (from, to), as Turn in pose.h.
  kTurn = 25,
  // (joint positions): the position and the orientation of the graph's tool.
  kToolPose = 26,
  // (joint positions, motion, wish), with the damping in `values`, as Chain::Solve.
  kToolStep = 27,

  // (index): that row of the table in `values`, whose rows have `width` values. An index outside
  // the table gives the nearest row.
  kLookUp = 28,
};

inline bool IsElementwise(Op op) { return op >= Op::kAdd && op <= Op::kActivate; }

// One operation. Its result is `width` floats for each row of a batch.
struct Node {
  Op op = Op::kConstant;
  // The indices of earlier nodes.
  std::vector<int> operands;
  int width = 0;
  int port = 0;
  int start = 0;
  std::vector<int> indices;
  // A parameter has none until the learner gives it some.
  std::vector<float> values;
  std::string name;
  // The rows of a parameter that is a matrix, and otherwise 0.
  int rows = 0;
  Activation activation = Activation::kNone;
  ImageShape image;
  Convolution convolution;

  // The number of values of a constant or a parameter.
  [[nodiscard]] int64_t size() const { return int64_t{rows > 0 ? rows : 1} * width; }

  bool operator==(const Node&) const = default;
};

// A node's result goes to the port `port`, from `start` on, once all nodes have been computed.
struct Output {
  int node = 0;
  int port = 0;
  int start = 0;

  bool operator==(const Output&) const = default;
};

// A port is an array of the caller's that the graph reads or writes. It does both to a memory.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Output> outputs;
  ToolSpec tool;

  // How far into a port the graph reads or writes.
  [[nodiscard]] int PortWidth(int port) const;

  bool operator==(const Graph&) const = default;
};

inline constexpr int kMostPorts = 8;

// The width of a node's result, from its operands in `graph`. It is 0 if they do not fit it.
int WidthOf(const Graph& graph, const Node& node);

// Whether every node fits its operands, and the whole is small enough to compute.
bool IsWellFormed(const Graph& graph);

// Whether the graph is well formed and its parameters have their values, so that it can run.
bool CanRun(const Graph& graph);

}  // namespace landfall::policy::graph
