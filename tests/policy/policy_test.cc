#include "policy/file/policy.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/random.h"
#include "policy/file/policy_file.h"
#include "tests/support/fixtures.h"

namespace landfall::policy {
namespace {

using testing::FloatNear;
using testing::Pointwise;
using Kind = FeatureSpec::Kind;

std::vector<float> PlainForward(const NetworkWeights& network, std::span<const float> input) {
  std::vector<double> values(network.input_mean.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = std::clamp((input[i] - network.input_mean[i]) * network.input_scale[i],
                           -network.input_clip, network.input_clip);
  }
  for (const LayerWeights& layer : network.layers) {
    std::vector<double> next(layer.bias.begin(), layer.bias.end());
    for (size_t out = 0; out < next.size(); ++out) {
      for (size_t in = 0; in < values.size(); ++in)
        next[out] += layer.weight[out * values.size() + in] * values[in];
      if (&layer != &network.layers.back() && next[out] < 0) next[out] = std::expm1(next[out]);
    }
    values = next;
  }
  return {values.begin(), values.end()};
}

std::vector<float> Forward(const Network& network, std::span<const float> inputs, int rows,
                           int stride) {
  std::vector<float> scratch(network.ScratchSize(rows));
  std::vector<float> outputs(static_cast<size_t>(rows) * network.output_size());
  network.Forward(inputs, rows, stride, scratch, outputs);
  return outputs;
}

TEST(Network, BothKernelsMatchPlainArithmeticForAnyShape) {
  Random random(1);
  const auto upto = [&random](int most) { return 1 + static_cast<int>(random.Below(most)); };
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<int> widths(upto(4));
    for (int& width : widths) width = upto(70);
    const int inputs = upto(50);
    const int stride = inputs + trial % 3;
    const int rows = upto(11);
    const NetworkWeights weights = RandomNetwork(inputs, widths, trial);
    std::vector<float> batch(static_cast<size_t>(rows) * stride);
    for (float& value : batch) value = static_cast<float>(random.Uniform(-4, 4));
    for (const DenseKernel kernel : {DensePortable, FastestDenseKernel()}) {
      const Network network(weights, kernel);
      const std::vector<float> outputs = Forward(network, batch, rows, stride);
      for (size_t row = 0; std::cmp_less(row, rows); ++row) {
        const auto input = std::span(batch).subspan(row * stride);
        const auto output = std::span(outputs).subspan(row * widths.back(), widths.back());
        EXPECT_THAT(PlainForward(weights, input), Pointwise(FloatNear(2e-5), output));
        EXPECT_THAT(Forward(network, input, 1, stride), testing::ElementsAreArray(output));
      }
    }
  }
}

TEST(Network, AGruFollowsItsEquations) {
  // The output is the next memory.
  const Network network(
      {{0}, {1}, 5, {{{0, 1}, {0}}}, {{{1, -1, 2}, {0, 0.5, 0}}, {{2, 1, -3}, {0, 0, 1}}}});
  std::vector<float> scratch(network.ScratchSize(2));
  std::vector<float> memory = {0.5, 0};
  std::vector<float> outputs(2);
  network.Forward(std::vector<float>{1, 0}, 2, 1, scratch, outputs, memory);
  // reset 0.880797, keep 0.5 and news tanh(1.559601); then reset 0.5, keep 0.622459 and news
  // tanh(0.5).
  EXPECT_THAT(outputs, Pointwise(FloatNear(1e-5), {0.915356 / 2 + 0.25, 0.462117 * 0.377541}));
  EXPECT_EQ(memory, outputs);
}

TEST(Network, EluIsAccurateEverywhereAndPassesNanOn) {
  const Network elu({{0}, {1}, 1e9, {{{1}, {0}}, {{1}, {0}}}});
  for (int step = -3000; step < 100; ++step) {
    const float x = static_cast<float>(step) / 100;
    ASSERT_NEAR(Forward(elu, std::span(&x, 1), 1, 1)[0], x > 0 ? x : std::expm1(x), 3e-7) << x;
  }
  const float nan = std::nanf("");
  EXPECT_TRUE(std::isnan(Forward(elu, std::span(&nan, 1), 1, 1)[0]));
}

ControllerSpec TwoJoints() {
  return {.period_s = 0.02,
          .action_clip = 2,
          .joints = {{"a", 25, 0.5, 0.1F, 0.25, -1, 1, 20}, {"b", 25, 0.5, -0.9F, 0.5, -1, 1, 20}},
          .inputs = {{"joint_pos", 2, "rad", "joints"}, {"base_quat", 4, "1", "w x y z"}},
          .features = {{Kind::kGravity, 1},
                       {Kind::kInput, 0, {0.1F, -0.9F}},
                       {Kind::kLastAction},
                       {Kind::kClock, 0, {}, 12.5}}};
}

TEST(Controller, TurnsRawSignalsIntoFeaturesAndActionsIntoTargets) {
  const Controller controller(TwoJoints());
  std::vector<float> memory(controller.memory_size());
  std::vector<float> observation(controller.observation_size());
  // Pitched 30 degrees nose down, so gravity pulls forwards.
  const float half = std::numbers::pi_v<float> / 12;
  const std::vector<float> inputs = {0.3, -1, std::cos(half), 0, std::sin(half), 0};
  controller.Observe(inputs, memory, observation);
  EXPECT_THAT(observation,
              Pointwise(FloatNear(1e-6), {0.5, 0.0, -0.8660254, 0.2, -0.1, 0.0, 0.0, 0.0, 1.0}));

  std::vector<float> action = {5, -1};
  std::vector<float> targets(2);
  controller.Act(action, memory, targets);
  EXPECT_THAT(targets, Pointwise(FloatNear(1e-6), {0.6, -1.0}));
  controller.Observe(inputs, memory, observation);
  EXPECT_THAT(observation,
              Pointwise(FloatNear(1e-6), {0.5, 0.0, -0.8660254, 0.2, -0.1, 2.0, -1.0, 1.0, 0.0}));
}

Policy SmallPolicy() { return {TwoJoints(), RandomNetwork(9, {3, 2}, 1), {-1, -2}}; }

TEST(PolicyFile, ReadsBackWhatWasWritten) {
  std::string error;
  EXPECT_EQ(DecodePolicy(EncodePolicy(SmallPolicy()), error), SmallPolicy()) << error;
}

TEST(PolicyFile, RefusesEveryTruncationAndEveryChangedByte) {
  const std::string bytes = EncodePolicy(SmallPolicy());
  std::string error;
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_FALSE(DecodePolicy(bytes.substr(0, at), error).has_value()) << at;
    std::string changed = bytes;
    changed[at] ^= 0x10;
    EXPECT_FALSE(DecodePolicy(changed, error).has_value()) << at;
  }
}

TEST(PolicyFile, RefusesPartsThatDoNotFit) {
  for (const auto apply_noise : {+[](Policy& policy) { policy.actor.layers[0].weight.pop_back(); },
                                 +[](Policy& policy) { policy.controller.features[0].input = 0; },
                                 +[](Policy& policy) { policy.controller.features[1].input = 2; },
                                 +[](Policy& policy) { policy.controller.features.pop_back(); },
                                 +[](Policy& policy) { policy.log_std.pop_back(); }}) {
    Policy policy = SmallPolicy();
    apply_noise(policy);
    std::string error;
    EXPECT_FALSE(DecodePolicy(EncodePolicy(policy), error).has_value());
    EXPECT_THAT(error, testing::HasSubstr("do not fit"));
  }
}

}  // namespace
}  // namespace landfall::policy
