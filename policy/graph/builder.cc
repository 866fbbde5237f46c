#include "policy/graph/builder.h"

#include <algorithm>
#include <utility>

namespace landfall::policy::graph {

Value Value::Slice(int start, int count) const { return builder->Slice(*this, start, count); }

Value Value::Pick(std::vector<int> indices) const {
  return builder->Add({.op = Op::kGather, .indices = std::move(indices)}, {*this});
}

Value Builder::Read(int port, int start, int width) {
  return Add({.op = Op::kInput, .width = width, .port = port, .start = start});
}

void Builder::Write(int port, int start, const Value& value) {
  graph_.outputs.push_back({value.node, port, start});
}

Value Builder::Constant(std::span<const float> values) {
  return Add({.op = Op::kConstant, .values = {values.begin(), values.end()}});
}

Value Builder::Add(Node node, const std::vector<Value>& operands) {
  node.operands.resize(operands.size());
  std::ranges::transform(operands, node.operands.begin(), &Value::node);
  node.width = WidthOf(graph_, node);
  graph_.nodes.push_back(std::move(node));
  return ValueOf(static_cast<int>(graph_.nodes.size()) - 1);
}

// A slice of an input or of a concatenation is taken from its source, so that the unused parts are
// never computed.
Value Builder::Slice(const Value& from, int start, int count) {
  if (start == 0 && count == from.width) return from;
  const bool fits = start >= 0 && count > 0 && count <= from.width - start;
  const Node& source = graph_.nodes[from.node];
  if (fits && source.op == Op::kInput) return Read(source.port, source.start + start, count);
  if (!fits || source.op != Op::kConcat)
    return Add({.op = Op::kSlice, .width = count, .start = start}, {from});
  std::vector<Value> parts;
  int at = 0;
  // A copy, since adding nodes moves `source`.
  for (const int operand : std::vector(source.operands)) {
    const Value part = ValueOf(operand);
    const int first = std::max(start, at);
    const int end = std::min(start + count, at + part.width);
    if (first < end) parts.push_back(Slice(part, first - at, end - first));
    at += part.width;
  }
  return Join(parts);
}

void Builder::Inline(const Graph& other, std::span<Value> ports, const Adder& add) {
  for (int port = 0; port < std::ssize(ports); ++port) {
    if (const int width = other.PortWidth(port); width > 0 && ports[port].builder == nullptr)
      ports[port] = Constant(std::vector<float>(width));
  }
  std::vector<Value> values;
  values.reserve(other.nodes.size());
  for (const Node& node : other.nodes) {
    std::vector<Value> operands(node.operands.size());
    std::ranges::transform(node.operands, operands.begin(), [&values](int i) { return values[i]; });
    if (node.op == Op::kInput) {
      values.push_back(ports[node.port].Slice(node.start, node.width));
    } else {
      values.push_back(add ? add(node, operands) : Add(node, operands));
    }
  }
  for (const auto& [node, port, start] : other.outputs) {
    const Value old = ports[port];
    const int end = start + values[node].width;
    ports[port] = Join({start > 0 ? old.Slice(0, start) : Value(), values[node],
                        end < old.width ? old.Slice(end, old.width - end) : Value()});
  }
}

Graph Builder::Finish() const {
  std::vector<bool> is_needed(graph_.nodes.size());
  for (const Output& output : graph_.outputs) is_needed[output.node] = true;
  for (size_t i = is_needed.size(); i-- > 0;) {
    for (const int operand : graph_.nodes[i].operands)
      is_needed[operand] = is_needed[operand] || is_needed[i];
  }
  Graph kept{.outputs = graph_.outputs, .tool = graph_.tool};
  std::vector<int> places(is_needed.size());
  for (size_t i = 0; i < is_needed.size(); ++i) {
    if (!is_needed[i]) continue;
    places[i] = static_cast<int>(kept.nodes.size());
    for (int& operand : kept.nodes.emplace_back(graph_.nodes[i]).operands)
      operand = places[operand];
  }
  for (Output& output : kept.outputs) output.node = places[output.node];
  return kept;
}

Value Apply(Op op, std::vector<Value> operands) {
  Builder& builder = *operands.front().builder;
  const int width = std::ranges::max(operands, {}, &Value::width).width;
  for (Value& operand : operands) {
    if (operand.width == 1 && width > 1 && !builder.IsConstant(operand))
      operand = operand.Pick(std::vector<int>(width));
  }
  return builder.Add({.op = op}, operands);
}

Value Join(std::vector<Value> parts) {
  std::erase_if(parts, [](const Value& part) { return part.builder == nullptr; });
  if (parts.size() <= 1) return parts.empty() ? Value() : parts.front();
  return parts.front().builder->Add({.op = Op::kConcat}, parts);
}

}  // namespace landfall::policy::graph
