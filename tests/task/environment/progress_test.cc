// Tasks with state: variables, conditions, one-off rewards and stored starts.
#include <cmath>
#include <numbers>
#include <set>

#include "tests/support/playout.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

std::shared_ptr<const Task> CompiledWheel(const Words& settings) {
  const auto task = Rig::Load(Rig::Wheel(), settings);
  EXPECT_THAT(task, IsOk()) << task.status();
  return task.value();
}

TEST(Variables, CountLatchAndTimeInTheirOrder) {
  Playout episode(CompiledWheel(
      {"signals={third: \"abs(time - 0.06) < 0.001\"}",
       "variables={steps: {initial: 10, update: steps + 1}, has_been: \"has_been || third\", "
       "timer: \"third ? 0 : timer + dt\", twice: {size: 2, update: \"join(2 * steps, late)\"}, "
       "late: steps}",
       ActorSees("join(steps, has_been, timer, twice)")}));
  EXPECT_THAT(episode.Observation(), ElementsAre(10, 0, 0, 0, 0));
  episode.Step();
  episode.Step();
  EXPECT_THAT(episode.Observation(), ElementsAre(12, 0, 0.04F, 24, 11));
  episode.Step();
  episode.Step();
  EXPECT_THAT(episode.Observation(), ElementsAre(14, 1, 0.02F, 28, 13));
  episode.Reset(2);
  EXPECT_THAT(episode.Observation(), ElementsAre(10, 0, 0, 0, 0));
}

TEST(Variables, AreRefusedWithTheirCause) {
  const auto load = [](const Words& settings) { return Rig::Load(Rig::Wheel(), settings); };
  EXPECT_THAT(load({"variables={time: 1}"}), FailsWith("variables.time", "built in"));
  EXPECT_THAT(load({"variables={n: \"join(1, 2)\"}"}),
              FailsWith("variables.n", "2 values", "`size` is 1"));
  EXPECT_THAT(load({"variables={goals: gaols + 1}"}), FailsWith("did you mean 'goals'"));
  EXPECT_THAT(load({"variables={n: 1}", "signals={n: 2}"}), FailsWith("signals.n", "variable"));
  EXPECT_THAT(load({"commands={h: {type: heading, when: nothing}}"}),
              FailsWith("commands.h.when", "nothing"));
}

TEST(Signals, MayHaveANameThatWasFreeInAnEarlierRelease) {
  Playout episode(
      CompiledWheel({"signals={nearness: 2, motion_time: nearness + 1}",
                     "observations.actor={joint_pos: null, nearness: {}, motion_time: {}}"}));
  EXPECT_THAT(episode.Observation(), ElementsAre(2, 3));
}

TEST(Commands, AreDrawnAgainOnAConditionOrATimerAndAtNoOtherTime) {
  Playout episode(
      CompiledWheel({"variables={n: n + 1}",
                     "commands={a: {type: heading, when: n == 3}, b: {type: position, x_m: "
                     "[0, 1], interval_s: 0.08}}",
                     ActorSees("command[0:2]")}));
  std::vector<int> first_changes;
  std::vector<int> second_changes;
  for (int step = 1; step < 10; ++step) {
    const std::vector<float> before = episode.Observation();
    episode.Step();
    if (episode.Observation()[0] != before[0]) first_changes.push_back(step);
    if (episode.Observation()[1] != before[1]) second_changes.push_back(step);
  }
  EXPECT_THAT(first_changes, ElementsAre(3));
  EXPECT_THAT(second_changes, ElementsAre(4, 8));
}

TEST(Commands, DrawOrientationsUniformly) {
  Playout episode(CompiledWheel(
      {"commands={goal: {type: orientation}}",
       ActorSees("join(angle(command, join(1, 0, 0, 0)), rotate(command, join(0, 0, 1)).z)")}));
  constexpr int kGoals = 4000;
  double angle = 0;
  double up = 0;
  for (int seed = 0; seed < kGoals; ++seed) {
    episode.Reset(seed);
    angle += episode.Observation()[0] / kGoals;
    up += episode.Observation()[1] / kGoals;
  }
  // The mean angle of a uniform rotation is pi / 2 + 2 / pi.
  EXPECT_NEAR(angle, std::numbers::pi / 2 + 2 / std::numbers::pi, 0.03);
  EXPECT_NEAR(up, 0, 0.03);
}

TEST(Commands, AHeadingsErrorWrapsAround) {
  Playout episode(
      CompiledWheel({"robot.default_pose=3", "commands={h: {type: heading, angle_rad: -3}}",
                     ActorSees("wrap_angle(command - heading_of(orientation(wheel)))")}));
  EXPECT_NEAR(episode.Observation()[0], 2 * std::numbers::pi - 6, 1e-6);
}

class InEveryEngine : public testing::TestWithParam<sim::EngineKind> {};

TEST_P(InEveryEngine, AnEventPutsAFallingBallBackAndTheSameConditionCountsIt) {
  constexpr const char* kBall =
      "scene.objects=[{name: ball, shape: sphere, size_m: [0.1], position_m: [1, 0, 2], mass_kg: "
      "1}]";
  Playout episode(
      CompiledWheel({kBall, "signals={low: position(ball).z < 1.9}",
                     "variables={falls: falls + low}",
                     "events={back: {type: place, body: ball, x_m: 0.5, when: low}}",
                     "commands={goal: {type: position, around: ball, when: low}}",
                     ActorSees("join(falls, position(ball), velocity(ball).z, command.x)")}),
      GetParam());
  EXPECT_THAT(episode.Observation(), ElementsAre(0, 1, 0, 2, 0, 1));
  // The ball falls 10 cm in 0.143 s, which is in the eighth step.
  for (int fall = 1; fall <= 2; ++fall) {
    for (int step = 0; step < 7; ++step) episode.Step();
    EXPECT_NEAR(episode.Observation()[3], 2 - 9.81 * 0.14 * 0.14 / 2, 1e-3);
    episode.Step();
    EXPECT_THAT(episode.Observation(), ElementsAre(fall, 1.5, 0, FloatNear(2, 1e-6), 0, 1.5));
  }
}

INSTANTIATE_TEST_SUITE_P(Conditions, InEveryEngine,
                         testing::Values(sim::EngineKind::kMujoco, sim::EngineKind::kLanes,
                                         sim::EngineKind::kBullet));

// The episode lasts ten steps, and `n` counts them.
proto::EpisodeRecord Judged(Words settings) {
  settings.insert(
      settings.begin(),
      {"episode.length_s=0.2", "variables={n: n + 1}", "reward_floor=0",
       "rewards={alive: {weight: -1}, goal: {type: bonus, weight: 2, value: n == 2}}",
       "rewards={fail: {type: termination, weight: -100}, win: {type: success, weight: 10}}",
       "success={n: {type: expression, value: n, over: last, above: 4.5}}"});
  return Playout(CompiledWheel(settings)).Finish();
}

TEST(OneOffRewards, AreNeitherScaledByTheStepNorFloored) {
  EXPECT_EQ(Judged({}).total_reward(), 12);
  const proto::EpisodeRecord failed =
      Judged({"terminations={end: {type: expression, value: n == 6}}"});
  EXPECT_FALSE(failed.success());
  EXPECT_EQ(failed.total_reward(), -98);
}

TEST(Success, CountsGoalsEvenIfAPermittedTerminationEndsTheEpisode) {
  const auto ending_at = [](const std::string& step) {
    return "terminations={end: {type: expression, value: n == " + step + ", may_succeed: true}}";
  };
  EXPECT_TRUE(Judged({ending_at("5")}).success());
  EXPECT_EQ(Judged({ending_at("5")}).total_reward(), 12);
  EXPECT_FALSE(Judged({ending_at("4")}).success());
  EXPECT_EQ(Judged({ending_at("5"), "rewards.fail.terminations=end"}).total_reward(), -88);
  EXPECT_FALSE(
      Judged({ending_at("5"), "terminations.crash={type: expression, value: n == 5}"}).success());
}

TEST(Success, NeedsALimitThatCanBeMet) {
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"success={t: {type: expression, value: time}}"}),
              FailsWith("`below` or `above`"));
  EXPECT_THAT(
      Rig::Load(Rig::Wheel(), {"success={t: {type: expression, value: time, above: 2, below: 1}}"}),
      FailsWith("success.t.above", "less than"));
}

TEST(Starts, ComeFromKeyframesStoredStatesAndTheDefaultPoseInTheirShares) {
  const TempFolder temp;
  std::string model = Rig::Wheel();
  model.insert(
      model.find("</mujoco>"),
      R"(<keyframe><key name="home" qpos="0"/><key name="far" qpos="3"/><key name="other" qpos="4"/></keyframe>)");
  const auto task =
      Rig::Load(model, {"starts={keyframes: far, share: 0.75}",
                        "starts.file=" + temp.Write("states.csv", "note,spin\na,1\nb,2\n"),
                        "events={reset_joints: {offset_rad: 0.1}}", ActorSees("joint_pos")});
  ASSERT_THAT(task, IsOk()) << task.status();
  EXPECT_THAT((*task)->data_warnings, ElementsAre(testing::EndsWith("are not used: note")));
  Playout episode(*task);
  std::multiset<long> poses;
  for (int seed = 0; seed < 2000; ++seed) {
    episode.Reset(seed);
    poses.insert(std::lround(episode.Observation()[0]));
  }
  for (const long pose : {0, 1, 2, 3})
    EXPECT_NEAR(static_cast<double>(poses.count(pose)), 500, 70) << pose;
  EXPECT_THAT(Rig::Load(model, {"starts.keyframes=fra"}), FailsWith("starts.keyframes", "'far'"));
}

}  // namespace
}  // namespace landfall::task
