#include "transfer/export/expand.h"

#include "policy/controller/controller_graphs.h"
#include "policy/controller/features.h"
#include "tests/support/fixtures.h"

namespace landfall::transfer {
namespace {

constexpr int kPortWidth = 512;

// Runs a graph with every port a stretch of one array, and returns that array.
std::vector<float> RunOn(const policy::graph::Graph& graph, std::vector<float> ports) {
  const policy::graph::Interpreter interpreter(graph);
  std::vector<float> scratch(interpreter.ScratchSize(1));
  const auto port = [&ports](size_t i) {
    return policy::graph::Port::Out(std::span(ports).subspan(i * kPortWidth));
  };
  interpreter.Run({port(0), port(1), port(2), port(3), port(4), port(5)}, 1, scratch);
  return ports;
}

policy::graph::Graph Expanded(const policy::graph::Graph& graph) {
  policy::graph::Builder builder(graph.tool);
  std::array<policy::graph::Value, policy::kControllerPorts> ports;
  for (int i = 0; i < std::ssize(ports); ++i) ports[i] = builder.Read(i, 0, kPortWidth);
  builder.Inline(graph, ports, [&builder](const auto& node, const auto& operands) {
    return Expand(node, operands, builder);
  });
  for (int i = 0; i < std::ssize(ports); ++i) builder.Write(i, 0, ports[i]);
  return builder.Finish();
}

TEST(Expand, PlainArithmeticGivesWhatTheKernelsDo) {
  for (const char* rotation : {"steps", "held", "free"}) {
    const auto task = TaskOf("configs/panda_reach.yaml",
                             {std::string("control.tool_rotation=") + rotation,
                              "control.actions=tool_steps", "control.tool_damping=0.1",
                              "network.recurrent=gru", "observations.actor.axes={of: tool}"});
    const policy::ControllerGraphs halves = policy::DescribeController(task->actor.spec);
    for (const policy::graph::Graph& graph :
         {halves.observe, halves.act, RandomPolicy(*task).actor}) {
      const policy::graph::Graph plain = Expanded(graph);
      EXPECT_LT(std::ranges::max(plain.nodes, {}, &policy::graph::Node::op).op,
                policy::graph::Op::kGru);
      for (int seed = 0; seed < 10; ++seed) {
        std::vector<float> ports(size_t{policy::kControllerPorts} * kPortWidth);
        Random(seed).FillNormal(ports);
        EXPECT_THAT(RunOn(plain, ports),
                    testing::Pointwise(testing::FloatNear(1e-4), RunOn(graph, ports)));
      }
    }
  }
}

}  // namespace
}  // namespace landfall::transfer
