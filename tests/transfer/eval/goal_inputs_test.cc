#include "transfer/eval/goal_inputs.h"

#include "policy/controller/features.h"
#include "runtime/safety/layer.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::transfer {
namespace {

TEST(GoalInputs, ASignalThatLeadsToAGoalFarBeyondTrainingStopsTheRobot) {
  const Scenario scenario =
      LoadScenario(kCartpole,
                   Words{"commands={goal: {type: position, x_m: [-6, 3]}}",
                         "signals={way: {value: 'command[0] - joint_pos', measurable: true}, "
                         "clock_s: {value: time, measurable: true}}",
                         "observations.actor={way: {}, clock_s: {}}"})
          .value();
  const policy::ControllerSpec& controller = scenario.task->actor.spec;
  const policy::SafetySpec spec = SafetyLimitsOf(scenario).value();
  ASSERT_EQ(spec.goal_inputs.size(), 1);
  ASSERT_EQ(controller.inputs[spec.goal_inputs[0].input].name, "way");
  const auto reason_at = [&](float way_m) {
    runtime::SafetyLayer layer(controller, spec, 1, runtime::SafetyLayer::Use::kEpisode);
    std::vector<float> inputs(controller.input_size());
    inputs[policy::InputStart(controller, spec.goal_inputs[0].input)] = way_m;
    const std::vector<float> still = {0};
    layer.Watch(0, {.positions = still, .velocities = still, .inputs = inputs});
    return std::string(layer.cause().is_raised() ? layer.cause().message() : "");
  };
  EXPECT_EQ(reason_at(-7), "");
  EXPECT_THAT(reason_at(-9), testing::HasSubstr("way has a length of 9"));
}

TEST(GoalInputs, TheTasksOwnGoalsNeverStopTheRobot) {
  const policy::SafetySpec spec =
      SafetyLimitsOf(
          LoadScenario(kCartpole,
                       Words{"commands={goal: {type: position, x_m: [-6, 6], interval_s: 1}}",
                             "signals={way: {value: 'command[0] - joint_pos', measurable: true}, "
                             "closeness: {value: 'exp(-abs(way))', measurable: true}}",
                             "observations.actor={way: {}, closeness: {}}"})
              .value())
          .value();
  ASSERT_EQ(spec.goal_inputs.size(), 1);
  EXPECT_GT(spec.goal_inputs[0].longest, 12);
  EXPECT_LT(spec.goal_inputs[0].longest, 18);
}

TEST(GoalInputs, GoalsThatFollowAFrameMayGoAnywhereButOnlyInSteps) {
  const Scenario scenario =
      LoadScenario(kCartpole, Words{"commands={goal: {type: position, around: pole, x_m: [-1, 1], "
                                    "interval_s: 1}}",
                                    "observations.actor.command={}"})
          .value();
  const policy::SafetySpec spec = SafetyLimitsOf(scenario).value();
  runtime::CommandGuard guard(scenario.task->actor.spec, spec);
  const float height = (spec.command_low[2] + spec.command_high[2]) / 2;
  runtime::Finding warning;
  runtime::Finding stop;
  for (const float x : {0.F, 2.F, 4.F, 6.F, 40.F})
    guard.Take(std::vector{x, 0.F, height}, warning, stop);
  EXPECT_EQ(guard.command()[0], 6);
  EXPECT_THAT(warning.message(), testing::HasSubstr("34.000 m from the last one"));
  EXPECT_FALSE(stop.is_raised());
  guard.Reset();
  guard.Take(std::vector{6.F, 0.F, height}, warning, stop);
  EXPECT_TRUE(stop.is_raised());
}

}  // namespace
}  // namespace landfall::transfer
