// Builds a Graph from ordinary arithmetic expressions. Operands that do not fit give a graph that
// is not well formed.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "policy/graph/graph.h"

namespace landfall::policy::graph {

class Builder;

// A node's result. In arithmetic, a value of width 1 is repeated to the other's width.
struct Value {
  Builder* builder = nullptr;
  int node = 0;
  int width = 0;

  [[nodiscard]] Value Slice(int start, int count) const;
  [[nodiscard]] Value Pick(std::vector<int> indices) const;
  Value operator[](int index) const { return Slice(index, 1); }
};

class Builder {
 public:
  explicit Builder(const ToolSpec& tool = {}) { graph_.tool = tool; }
  // Values point to their builder.
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value Read(int port, int start, int width);
  void Write(int port, int start, const Value& value);
  Value Constant(std::span<const float> values);
  // Fills in the node's operands and its width.
  Value Add(Node node, const std::vector<Value>& operands = {});
  Value Slice(const Value& from, int start, int count);

  // Copies another graph in. It reads and writes `ports`, and a port that has no value yet starts
  // as zeros. Each of its nodes goes through `add`, which may put others in its place.
  using Adder = std::function<Value(const Node&, const std::vector<Value>& operands)>;
  void Inline(const Graph& other, std::span<Value> ports, const Adder& add = nullptr);

  [[nodiscard]] bool IsConstant(const Value& value) const {
    return graph_.nodes[value.node].op == Op::kConstant;
  }
  [[nodiscard]] const ToolSpec& tool() const { return graph_.tool; }

  // The graph, without the nodes that no output needs.
  [[nodiscard]] Graph Finish() const;

 private:
  Value ValueOf(int node) { return {this, node, graph_.nodes[node].width}; }

  Graph graph_;
};

// Adds an elementwise operation.
Value Apply(Op op, std::vector<Value> operands);
// Concatenates the parts. A default Value stands for no part.
Value Join(std::vector<Value> parts);

// A constant in the same graph as `other`.
inline Value Like(const Value& other, float number) {
  return other.builder->Constant({&number, 1});
}
inline Value Like(const Value& other, const std::vector<float>& numbers) {
  return other.builder->Constant(numbers);
}

inline Value operator+(const Value& a, const Value& b) { return Apply(Op::kAdd, {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return Apply(Op::kSubtract, {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return Apply(Op::kMultiply, {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return Apply(Op::kDivide, {a, b}); }
inline Value operator+(const Value& a, float b) { return a + Like(a, b); }
inline Value operator-(const Value& a, float b) { return a - Like(a, b); }
inline Value operator*(const Value& a, float b) { return a * Like(a, b); }
inline Value operator/(float a, const Value& b) { return Like(b, a) / b; }
inline Value Abs(const Value& a) { return Apply(Op::kAbs, {a}); }
inline Value Sqrt(const Value& a) { return Apply(Op::kSqrt, {a}); }
inline Value Sin(const Value& a) { return Apply(Op::kSin, {a}); }
inline Value Cos(const Value& a) { return Apply(Op::kCos, {a}); }
inline Value Clamp(const Value& a, const Value& low, const Value& high) {
  return Apply(Op::kClamp, {a, low, high});
}
inline Value Within(const Value& a, float limit) {
  return Clamp(a, Like(a, -limit), Like(a, limit));
}
// `yes` where `flag` is above 0, and `no` elsewhere.
inline Value Select(const Value& flag, const Value& yes, const Value& no) {
  return Apply(Op::kSelect, {flag, yes, no});
}
inline Value Activate(const Value& a, Activation activation) {
  return a.builder->Add({.op = Op::kActivate, .activation = activation}, {a});
}
inline Value Sum(const Value& a) { return a.builder->Add({.op = Op::kSum}, {a}); }
inline Value Max(const Value& a) { return a.builder->Add({.op = Op::kMax}, {a}); }
inline Value Length(const Value& a) { return Sqrt(Sum(a * a)); }
inline Value Rotated(const Value& by, const Value& vector) {
  return by.builder->Add({.op = Op::kRotate}, {by, vector});
}
inline Value Turn(const Value& from, const Value& to) {
  return from.builder->Add({.op = Op::kTurn}, {from, to});
}
// Row number `index` of a table whose rows have `width` values.
inline Value LookUp(std::vector<float> table, int width, const Value& index) {
  return index.builder->Add({.op = Op::kLookUp, .width = width, .values = std::move(table)},
                            {index});
}
inline Value ToolPose(const Value& positions) {
  return positions.builder->Add({.op = Op::kToolPose}, {positions});
}

}  // namespace landfall::policy::graph
