#include "policy/graph/graph.h"

#include <gmock/gmock.h>

#include "common/base/random.h"
#include "policy/graph/builder.h"
#include "policy/graph/interpreter.h"

namespace landfall::policy::graph {
namespace {

TEST(Graph, AMatrixIsOnlyALayersWeight) {
  for (int op = static_cast<int>(Op::kSlice); op <= static_cast<int>(Op::kToolStep); ++op) {
    Builder builder;
    const Value matrix = builder.Add({.op = Op::kParameter, .width = 4, .rows = 3});
    builder.Write(0, 0,
                  builder.Add({.op = static_cast<Op>(op), .width = 1, .indices = {0}}, {matrix}));
    EXPECT_FALSE(IsWellFormed(builder.Finish())) << op;
  }
}

// Every random node that CanRun accepts must run, and write exactly as many values as it claims.
TEST(Graph, WhateverCanRunStaysWithinItsPortsAndItsScratch) {
  constexpr float kUntouched = -12345;
  Random random(1);
  const auto below = [&random](size_t end) { return static_cast<int>(random.Below(end)); };
  for (int trial = 0; trial < 50; ++trial) {
    Graph graph;
    while (graph.nodes.size() < 40) {
      Node node{.op = static_cast<Op>(below(28)),
                .width = 1 + below(7),
                .start = below(3),
                .indices = {below(4), below(4)}};
      if (node.op == Op::kParameter) node.rows = below(2) * (1 + below(7));
      node.values.resize(node.size(), 0.5);
      for (int i = graph.nodes.empty() ? 0 : below(4); i > 0; --i)
        node.operands.push_back(below(graph.nodes.size()));
      node.width = WidthOf(graph, node);
      graph.nodes.push_back(node);
      graph.outputs = {{static_cast<int>(graph.nodes.size()) - 1, 1, 0}};
      if (node.rows > 0) graph.outputs.clear();
      if (!CanRun(graph) || node.width > 100) graph.nodes.pop_back();
    }
    const Interpreter interpreter(graph);
    const std::vector<float> inputs(graph.PortWidth(0), 1);
    std::vector<float> outputs(graph.PortWidth(1) + 1, kUntouched);
    std::vector<float> scratch(interpreter.ScratchSize(1) + 1, kUntouched);
    interpreter.Run({Port::In(inputs), Port::Out(outputs)}, 1,
                    std::span(scratch).first(scratch.size() - 1));
    EXPECT_EQ(std::ranges::count(outputs, kUntouched), 1);
    EXPECT_EQ(outputs.back(), kUntouched);
    EXPECT_EQ(scratch.back(), kUntouched);
  }
}

}  // namespace
}  // namespace landfall::policy::graph
