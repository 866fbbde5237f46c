#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/rollout/load.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

Words Observing(const std::string& text) {
  return {"observations.actor={joint_pos: null, v: {type: expression, value: \"" + text + "\"}}"};
}

std::vector<float> Value(const std::string& text) {
  Rig rig(Rig::Wheel(), Observing(text));
  return {rig.observation().begin(), rig.observation().end()};
}

auto Is(const std::vector<float>& values) {
  return testing::Pointwise(testing::FloatNear(1e-5), values);
}

TEST(Expressions, WorkOnEachElementAndReduce) {
  EXPECT_THAT(Value("1 + 2 * 3 ^ 2 - -1e-1"), Is({19.1}));
  EXPECT_THAT(Value("-2 ^ 2"), Is({-4}));
  EXPECT_THAT(Value("2 * join(1, 2, join(3, 4))[1:] + 1"), Is({5, 7, 9}));
  EXPECT_THAT(Value("join(sum(join(3, 4)), mean(join(3, 4)), norm(join(3, 4)), largest(join(3, "
                    "4)), smallest(join(3, 4)))"),
              Is({7, 3.5, 5, 4, 3}));
  // A NaN is kept, and fails every comparison.
  EXPECT_THAT(Value("join(largest(join(1, sqrt(-1), 2)), smallest(join(1, sqrt(-1)))) < 9 ? 5 : 7"),
              Is({7, 7}));
  EXPECT_THAT(
      Value("clip(join(-5, 0.5, 5), 0, 1) >= 0.5 && not(0) ? mod(-1, 3) : floor (2.5) * 10"),
      Is({20, 2, 2}));
  EXPECT_THAT(Value("cross(join(1, 0, 0), join(0, 1, 0)).z"), Is({1}));
  const std::string quarter = "join(sqrt(0.5), 0, 0, sqrt(0.5))";
  EXPECT_THAT(Value("rotate(" + quarter + ", join(1, 0, 0))"), Is({0, 1, 0}));
  EXPECT_THAT(Value("unrotate(" + quarter + ", join(1, 0, 0))"), Is({0, -1, 0}));
  EXPECT_THAT(Value("angle(" + quarter + ", join(-1, 0, 0, 0)) / pi"), Is({0.5}));
}

// Builds a text and its value together.
std::pair<std::string, double> RandomSum(Random& random, int depth) {
  if (depth == 0) {
    const double number = std::round(random.Uniform(0, 300)) / 100;
    return {NumberText(number), number};
  }
  const auto [a, x] = RandomSum(random, depth - 1);
  const auto [b, y] = RandomSum(random, depth - 1);
  switch (random.Below(5)) {
    case 0:
      return {absl::StrCat("(", a, " - ", b, ")"), x - y};
    case 1:
      return {absl::StrCat("tanh(", a, "*", b, ")"), std::tanh(x * y)};
    case 2:
      return {absl::StrCat("sum(join(", a, ", 1) * ", b, ")"), x * y + y};
    case 3:
      return {absl::StrCat("max(", a, ",", b, ")"), std::max(x, y)};
    default:
      return {absl::StrCat("join(", a, ", ", b, ")[1]"), y};
  }
}

TEST(Expressions, RandomOnesHaveTheirValuesAndDamagedOnesNeverCrash) {
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    auto [text, value] = RandomSum(random, 4);
    ASSERT_NEAR(Value(text)[0], value, 1e-5 * (1 + std::abs(value))) << text;
    for (int i = 0; i < 3; ++i) text[random.Below(text.size())] = "()[],:.'_=x "[random.Below(12)];
    ASSERT_THAT(Rig::Load(Rig::Wheel(), Observing(text)),
                testing::AnyOf(IsOk(), FailsWith("v.value")))
        << text;
  }
}

TEST(Expressions, ReadFramesSensorsAndThePast) {
  const std::string model =
      R"(<mujoco><worldbody><body pos="0 0 1"><joint name="spin"/><site name="rim" pos="2 0 0"/>
<inertial pos="0 0 0" mass="1" diaginertia=".3 .4 .5"/></body></worldbody><sensor><jointvel name="rate" joint="spin"/></sensor></mujoco>)";
  Rig rig(model, Observing("join(position(rim), velocity('rim'), sensor(rate), "
                           "previous(previous(time)), initial(time + 7), qvel(spin))"));
  const double angle = rig.Step(1, 50).joint_position[0];
  const auto along = [angle](double x, double y) {
    return static_cast<float>(x * std::cos(angle) + y * std::sin(angle));
  };
  EXPECT_THAT(rig.observation(),
              Is({along(2, 0), along(0, 2), 1, along(0, -4), along(4, 0), 0, 1.998, 0.96, 7, 2}));
}

TEST(Expressions, ReadContacts) {
  Rig rig(Rig::Block(), Observing("join(contact_force(block, floor), contact_force(floor), "
                                  "touching(block), collided, contact_force(floor, floor))"));
  rig.Step(0, 50);
  EXPECT_THAT(rig.observation(),
              testing::Pointwise(testing::FloatNear(1e-3), {19.62F, 19.62F, 1.0F, 1.0F, 0.0F}));
  Rig late(Rig::Block(),
           {"signals.load={value: contact_force(block), measurable: true}",
            "observations.actor.load={}", "randomizers.latency_ms={range: 35, signals: load}"});
  late.Step(0, 50);
  EXPECT_NEAR(late.observation()[1], 19.62, 1e-3);
}

TEST(Expressions, ErrorsPointIntoTheText) {
  const auto error = [](const std::string& text) {
    return Rig::Load(Rig::Wheel(), Observing(text));
  };
  EXPECT_THAT(error("1 + norm(joint_vle)"),
              FailsWith("v.value", "'joint_vel'", "\n    1 + norm(joint_vle)\n             ^"));
  EXPECT_THAT(error("gravity + base_quat"),
              FailsWith("has 4 values", "has 3", "\n              ^"));
  EXPECT_THAT(error("position(wheal)"), FailsWith("'wheel'", "\n             ^"));
  EXPECT_THAT(error("joint_pos(spn)"), FailsWith("value: no driven joint matches 'spn'"));
  EXPECT_THAT(error("time * * 2"), FailsWith("does not fit here"));
  EXPECT_THAT(error("gravity[3]"), FailsWith("from 0 to 2"));
  EXPECT_THAT(error("time = 2"), FailsWith("=="));
  EXPECT_THAT(error("time ** 2"), FailsWith("write ^"));
  EXPECT_THAT(error("sum(time"), FailsWith("never closed"));
  EXPECT_THAT(error("time, 2"), FailsWith("join"));
  EXPECT_THAT(error("min(1)"), FailsWith("write smallest"));
  EXPECT_THAT(error("1 + (0 <= time <= 5)"), FailsWith("a < x && x < b"));
  EXPECT_THAT(error("norm(gravity - [0, 0, 1])"), FailsWith("write join(1, 2, 3)"));
  EXPECT_THAT(error("(2 * gravity).z"), FailsWith("to pick from a result"));
  EXPECT_THAT(rollout::LoadTask("configs/ur5e_reach.yaml", Words{"episode.length_s=3"}),
              FailsWith("from_s: is 4", "end at 3 s"));
  std::string deep = "1";
  for (int i = 0; i < 40; ++i) deep = absl::StrCat("sum(", deep, ")");
  EXPECT_THAT(error(deep), FailsWith("nested 32 deep"));
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"rewards.v={type: expression, weight: 1, value: gravity}"}),
              FailsWith("gives 3 values"));
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"signals.gravity=1"}), FailsWith("built in"));
  std::string doubling = "signals={s0: time";
  for (int i = 1; i < 30; ++i)
    absl::StrAppend(&doubling, ", s", i, ": 'join(s", i - 1, ", s", i - 1, ")'");
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {doubling + "}"}), FailsWith("too large"));
}

TEST(Expressions, JudgeEpisodes) {
  Rig rig(Rig::Wheel(),
          {"measures={a: {type: expression, value: time}, b: {type: expression, value: -time, "
           "over: peak, from_s: 0.1}, c: {type: expression, value: -time, over: last}}",
           "terminations.fast={type: expression, value: joint_vel > 1}"});
  rig.Step(1, 10);
  EXPECT_NEAR(rig.Measure(0), 0.11, 1e-12);
  EXPECT_NEAR(rig.Measure(1), -0.1, 1e-12);
  EXPECT_NEAR(rig.Measure(2), -0.2, 1e-12);
  EXPECT_NO_THROW(rig.Step(1, 14));
  EXPECT_ANY_THROW(rig.Step(1, 2));
}

TEST(Signals, AMeasurableOneIsLateAndNoisyLikeAnySensor) {
  const Words settings = {
      "control.torque_joints=[]",
      "signals.turn_rad={value: 'angle(orientation(wheel), join(1, 0, 0, 0))', measurable: true}",
      "observations.actor.turn_rad={}", "randomizers.latency_ms={range: 40, signals: turn_rad}"};
  Rig rig(Rig::Wheel(), settings);
  const double earlier = rig.Step(1, 8).joint_position[0];
  rig.Step(1, 2);
  EXPECT_NEAR(rig.observation()[1], earlier, 1e-6);
  Words rounded = settings;
  rounded.emplace_back("sensors.turn_rad.resolution=0.25");
  Rig coarse(Rig::Wheel(), rounded);
  coarse.Step(1, 10);
  EXPECT_EQ(coarse.observation()[1], std::round(4 * earlier) / 4);
  rounded.emplace_back("randomizers.sensor_fault_scale.range=0.5");
  Rig halved(Rig::Wheel(), rounded);
  halved.Step(1, 10);
  EXPECT_NEAR(halved.observation()[1], (earlier + coarse.observation()[1]) / 2, 1e-6);
  EXPECT_FALSE(Rig::Load(Rig::Wheel(), settings).value()->actor.spec.inputs[1].privileged);
  EXPECT_TRUE(Rig::Load(Rig::Wheel(), {"signals.s=time", "observations.actor.s={}"})
                  .value()
                  ->actor.spec.inputs[1]
                  .privileged);
}

TEST(Expressions, GiveTheWalkingRewardsOfTheBuiltInTerms) {
  std::vector<std::vector<double>> rewards;
  for (const char* file : {kGo2Walk, "tests/data/go2_expressions.yaml"}) {
    Environment environment(TaskOf(file));
    std::vector<std::byte> state(environment.state_bytes());
    environment.Reset(state, {.random = Random(1), .step_limit = 500}, environment.task().Stage(2));
    Random random(2);
    std::vector<float> action(12);
    std::vector<double>& sums = rewards.emplace_back();
    for (int step = 0; step < 300; ++step) {
      random.FillNormal(action);
      // Wild enough to fall.
      for (float& value : action) value *= 3;
      environment.Step(state, action);
      proto::EpisodeRecord record;
      environment.Record(state, record);
      sums.insert(sums.end(), record.term_rewards().begin(), record.term_rewards().end());
    }
    // All but the two for standing, since this episode has no zero command.
    EXPECT_THAT(std::span(sums).last(15), testing::Contains(0).Times(2));
  }
  EXPECT_THAT(rewards[1], testing::Pointwise(testing::DoubleNear(1e-7), rewards[0]));
}

}  // namespace
}  // namespace landfall::task
