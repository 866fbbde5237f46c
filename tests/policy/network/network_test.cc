#include "policy/network/network.h"

#include <algorithm>
#include <cmath>

#include "common/base/random.h"
#include "policy/network/layers.h"
#include "tests/support/fixtures.h"

namespace landfall::policy {
namespace {

using graph::Op;

double PlainActivation(Activation activation, double x) {
  if (activation == Activation::kElu) return x < 0 ? std::expm1(x) : x;
  if (activation == Activation::kRelu) return std::max(x, 0.0);
  if (activation == Activation::kSilu) return x / (1 + std::exp(-x));
  return activation == Activation::kTanh ? std::tanh(x) : x;
}

constexpr std::array kActivations = {Activation::kElu, Activation::kRelu, Activation::kSilu,
                                     Activation::kTanh};

std::vector<const graph::Node*> ParametersOf(const graph::Graph& network) {
  std::vector<const graph::Node*> parameters;
  for (const graph::Node& node : network.nodes) {
    if (node.op == Op::kParameter) parameters.push_back(&node);
  }
  return parameters;
}

// Gives the parameters these values, in order.
graph::Graph Filled(graph::Graph network, const std::vector<std::vector<float>>& values) {
  auto next = values.begin();
  for (graph::Node& node : network.nodes) {
    if (node.op == Op::kParameter) node.values = *next++;
  }
  return network;
}

graph::Graph Randomized(graph::Graph network, Random random) {
  for (graph::Node& node : network.nodes) {
    if (node.op != Op::kParameter) continue;
    node.values.resize(node.size());
    for (float& value : node.values)
      value = static_cast<float>(random.Uniform(-1.5, 1.5) / std::sqrt(node.width));
  }
  return network;
}

std::vector<float> PlainMlp(const graph::Graph& network, Activation activation,
                            std::span<const float> input) {
  const std::vector<const graph::Node*> parameters = ParametersOf(network);
  std::vector<double> values(input.begin(), input.begin() + parameters[0]->width);
  for (size_t i = 0; i < parameters.size(); i += 2) {
    std::vector<double> next(parameters[i + 1]->values.begin(), parameters[i + 1]->values.end());
    for (size_t out = 0; out < next.size(); ++out) {
      for (size_t in = 0; in < values.size(); ++in)
        next[out] += parameters[i]->values[out * values.size() + in] * values[in];
      if (i + 2 < parameters.size()) next[out] = PlainActivation(activation, next[out]);
    }
    values = next;
  }
  return {values.begin(), values.end()};
}

std::vector<float> Forward(const Network& network, std::span<const float> inputs, int rows = 1,
                           int stride = 0) {
  std::vector<float> scratch(network.ScratchSize(rows));
  std::vector<float> outputs(static_cast<size_t>(rows) * network.output_size());
  network.Forward(inputs, rows, stride, scratch, outputs);
  return outputs;
}

TEST(Network, EveryKernelAndActivationMatchesPlainArithmeticForAnyShape) {
  Random random(1);
  const auto upto = [&random](int most) { return 1 + static_cast<int>(random.Below(most)); };
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<int> widths(upto(4) - 1);
    for (int& width : widths) width = upto(90);
    const int inputs = upto(50);
    const size_t width = upto(70);
    const int stride = inputs + trial % 3;
    const int rows = upto(30);
    const Activation activation = kActivations[trial % 4];
    graph::Builder builder;
    builder.Write(kNetworkOutput, 0,
                  Mlp("actor", builder.Read(kNetworkInput, 0, inputs), widths,
                      static_cast<int>(width), activation));
    const graph::Graph described = Randomized(builder.Finish(), random.Fork(trial));
    std::vector<float> batch(static_cast<size_t>(rows) * stride);
    for (float& value : batch) value = static_cast<float>(random.Uniform(-4, 4));
    for (const ProductKernel kernel : {MultiplyPortable, Multiply}) {
      const Network network(described, kernel);
      const std::vector<float> outputs = Forward(network, batch, rows, stride);
      for (size_t row = 0; std::cmp_less(row, rows); ++row) {
        const auto input = std::span(batch).subspan(row * stride);
        const auto output = std::span(outputs).subspan(row * width, width);
        EXPECT_THAT(PlainMlp(described, activation, input),
                    testing::Pointwise(testing::FloatNear(2e-5), output));
        EXPECT_THAT(Forward(network, input), testing::ElementsAreArray(output));
      }
    }
  }
}

TEST(Network, AGruFollowsItsEquations) {
  graph::Builder builder;
  builder.Write(kNetworkOutput, 0, Gru("gru", builder.Read(kNetworkInput, 0, 1), 1));
  const Network network(Filled(builder.Finish(), {{1, -1, 2}, {0, 0.5, 0}, {2, 1, -3}, {0, 0, 1}}));
  std::vector<float> scratch(network.ScratchSize(2));
  std::vector<float> memory = {0.5, 0};
  std::vector<float> outputs(2);
  network.Forward(std::vector<float>{1, 0}, 2, 1, scratch, outputs, memory);
  // The reset is 0.880797, the update 0.5 and the candidate tanh(1.559601); in the second row they
  // are 0.5, 0.622459 and tanh(0.5).
  EXPECT_THAT(outputs, testing::Pointwise(testing::FloatNear(1e-5),
                                          {0.915356 / 2 + 0.25, 0.462117 * 0.377541}));
  EXPECT_EQ(memory, outputs);
}

TEST(Network, AConvolutionSumsEachWindow) {
  graph::Builder builder;
  builder.Write(kNetworkOutput, 0,
                Convolve("image", builder.Read(kNetworkInput, 0, 6), {2, 3, 1},
                         {.channels = 2, .kernel = 2}, Activation::kRelu));
  const Network network(Filled(builder.Finish(), {{1, 10, 100, 1000, -1, 0, 0, 0}, {0, 1.5}}));
  EXPECT_THAT(Forward(network, std::vector<float>{1, 2, 3, 4, 5, 6}),
              testing::ElementsAre(5421, 0.5, 6532, 0));
}

TEST(Network, ActivationsAreAccurateEverywhereAndPassNanOn) {
  for (const Activation activation : kActivations) {
    graph::Builder builder;
    builder.Write(kNetworkOutput, 0, Activate(builder.Read(kNetworkInput, 0, 1), activation));
    const Network network(builder.Finish());
    for (int step = -3000; step < 3000; ++step) {
      const float x = static_cast<float>(step) / 100;
      const double tolerance = 3e-7 * (activation == Activation::kSilu ? 1 + std::abs(x) : 1);
      ASSERT_NEAR(Forward(network, std::span(&x, 1))[0], PlainActivation(activation, x), tolerance)
          << x;
    }
    const float nan = std::nanf("");
    EXPECT_TRUE(std::isnan(Forward(network, std::span(&nan, 1))[0]));
  }
}

TEST(Network, TheNormalizerCentresScalesAndClips) {
  graph::Builder builder;
  builder.Write(kNetworkOutput, 0, builder.Read(kNetworkInput, 1, 2));
  const Network network(WithNormalizer(builder.Finish(), std::vector<float>{9, 1, 2},
                                       std::vector<float>{9, 2, 10}, 5));
  EXPECT_THAT(Forward(network, std::vector<float>{0, 2, 0}), testing::ElementsAre(2, -5));
}

}  // namespace
}  // namespace landfall::policy
