#include "policy/file/policy.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/random.h"
#include "policy/controller/onboard.h"
#include "policy/file/archive.h"
#include "policy/file/fields.h"
#include "policy/file/policy_file.h"
#include "policy/network/layers.h"
#include "tests/support/fixtures.h"

namespace landfall::policy {
namespace {

using testing::FloatNear;
using testing::Pointwise;
using Kind = FeatureSpec::Kind;

ControllerSpec TwoJoints() {
  return {.period_s = 0.02,
          .action_clip = 2,
          .joints = {{"a", 25, 0.5, 0.1F, 0.25, -1, 1, 20}, {"b", 25, 0.5, -0.9F, 0.5, -1, 1, 20}},
          .inputs = {EncoderInput(2), OrientationInput()},
          .features = {{Kind::kGravity, 1},
                       {Kind::kInput, 0, {0.1F, -0.9F}},
                       {Kind::kLastAction},
                       {Kind::kClock, 0, {}, 12.5}}};
}

TEST(Controller, TurnsRawSignalsIntoFeaturesAndActionsIntoTargets) {
  Controller controller(TwoJoints());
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

Policy SmallPolicy() {
  graph::Builder builder;
  builder.Write(
      kNetworkOutput, 0,
      Mlp("actor", builder.Read(kNetworkInput, 0, 9), std::vector{3}, 2, Activation::kSilu));
  return {TwoJoints(), WithRandomWeights(builder.Finish(), 1), {-1, -2}};
}

TEST(PolicyFile, AMissingFieldKeepsItsDefaultAndAnUnknownOneIsRefused) {
  using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)
  Convolution layer;
  Reader older("\1\5\0\0\0\2\3\0\0\0\0"sv);
  older.Read(layer);
  EXPECT_TRUE(older.ReadExactlyAll());
  EXPECT_EQ(layer, (Convolution{.channels = 5, .kernel = 3, .stride = 1}));
  Reader newer("\1\5\0\0\0\4\3\0\0\0\0"sv);
  newer.Read(layer);
  EXPECT_TRUE(newer.met_unknown_field());
  EXPECT_FALSE(newer.ReadExactlyAll());
}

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
  for (const auto damage :
       {+[](Policy& policy) { policy.actor.nodes[1].values.pop_back(); },
        +[](Policy& policy) { policy.actor.nodes.back().operands[0] = 99; },
        +[](Policy& policy) { policy.controller.inputs[1].order = InputSpec::Order::kJoints; },
        +[](Policy& policy) { policy.controller.features[0].input = 0; },
        +[](Policy& policy) { policy.controller.features[1].input = 2; },
        +[](Policy& policy) { policy.controller.features.pop_back(); },
        +[](Policy& policy) { policy.log_std.pop_back(); },
        +[](Policy& policy) { policy.controller.joints[0].kp = std::nanf(""); }}) {
    Policy policy = SmallPolicy();
    damage(policy);
    std::string error;
    EXPECT_FALSE(DecodePolicy(EncodePolicy(policy), error).has_value());
    EXPECT_THAT(error, testing::HasSubstr("do not fit"));
  }
}

}  // namespace
}  // namespace landfall::policy
