// The lidar, and the obstacles that it looks at.
#include <cmath>
#include <numbers>

#include "common/base/packed.h"
#include "task/rollout/training_runner.h"
#include "tests/support/playout.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FloatNear;

constexpr const char* kSeesScan = "observations.actor={joint_pos: null, scan: {}}";

TEST(Lidar, MeasuresAWallFromRightToLeftAndTurnsWithItsMount) {
  const Words settings = {
      "scene.objects=[{name: wall, size_m: [0.2, 100, 1], position_m: [2.1, 0, 1]}, "
      "{name: housing, shape: sphere, size_m: [0.4], parent: wheel}]",
      "signals={scan: {type: lidar, mount: wheel, rays: 3, view_deg: 90, range_m: [0.1, 5]}}",
      kSeesScan};
  const auto scan_with = [&settings](const std::string& setting) {
    Words all = settings;
    all.push_back(setting);
    return Playout(Rig::Load(Rig::Wheel(), all).value()).Observation();
  };
  const auto slant = [](double degrees) {
    return FloatNear(static_cast<float>(2 / std::cos(degrees * std::numbers::pi / 180)), 1e-4);
  };
  EXPECT_THAT(scan_with("robot.default_pose=0"), ElementsAre(slant(30), 2, slant(30)));
  EXPECT_THAT(scan_with("robot.default_pose=0.698132"), ElementsAre(slant(10), slant(40), 5));
  EXPECT_THAT(scan_with("signals.scan.range_m=[2.1, 5]"), ElementsAre(slant(30), 0, slant(30)));
  EXPECT_THAT(scan_with("observations.actor={scan: null, nearness: {of: scan, knee_m: 2}}"),
              ElementsAre(_, 0.5, _));
}

TEST(Lidar, HasNoiseAndDropouts) {
  Playout episode(
      Rig::Load(Rig::Wheel(), {"signals={scan: {type: lidar, mount: wheel, rays: 4000}}",
                               "sensors={scan: {gaussian: 0.1, dropout: 0.25}}", kSeesScan})
          .value());
  std::vector<float> scan = episode.Observation();
  EXPECT_NEAR(static_cast<double>(std::erase(scan, 0)), 1000, 90);
  double squares = 0;
  for (const float distance : scan) squares += std::pow(distance - 8, 2);
  EXPECT_NEAR(std::sqrt(squares / static_cast<double>(scan.size())), 0.1, 0.005);
}

// The lanes share one scratch model, which must hold the right environment's sizes for each scan.
TEST(Lidar, SeesEachEnvironmentsOwnObjectsInLanes) {
  constexpr const char* kBall =
      "scene.objects=[{name: ball, shape: sphere, size_m: [2], position_m: [5, 0, 1], mass_kg: 1}]";
  const auto task =
      Rig::Load(Rig::Wheel(),
                {kBall, "signals={scan: {type: lidar, mount: wheel, rays: 1}}", kSeesScan,
                 "randomizers={size_scale: {bodies: ball, range: [0.5, 2]}}",
                 "observations.critic={draws: {}}", "rollout={envs: 16, steps: 2, shard_envs: 16}"})
          .value();
  ASSERT_EQ(task->engine, sim::EngineKind::kLanes);
  const std::atomic<bool> never = false;
  const std::string bytes = rollout::TrainingRunner(task)
                                .Run(RandomActor(*task), {}, never)
                                .value()
                                .trajectory()
                                .last_observations();
  const std::vector<float> values = Unpacked<float>(bytes);
  ASSERT_EQ(values.size(), 32U);
  for (size_t env = 0; env < 16; ++env)
    EXPECT_NEAR(values[2 * env], 5 - values[2 * env + 1], 1e-3) << env;
}

TEST(Obstacles, ArePlacedAnewAndLeaveRoomForOneAnotherTheRobotAndTheGoal) {
  Playout episode(
      Rig::Load(
          Rig::Block(),
          {"scene.objects=[{name: a, shape: cylinder, size_m: [0.6, 3]}, {name: b, shape: "
           "cylinder, size_m: [0.4, 3]}]",
           "randomizers={scatter_gap_m: {bodies: [a, b], x_m: [-1, 2], y_m: [-1, 1], range: 0.3}}",
           "commands={goal: {type: position, distance_m: [0, 2], direction_rad: [0, 0.5], "
           "clearance_m: 0.25}}",
           ActorSees("join(norm(position(a) - position(b)) - 0.5, norm(position(a)) - 0.3, "
                     "norm(position(b) - command) - 0.2, position(a).x, command.y / command.x)")})
          .value());
  std::vector<float> least(5, 100);
  std::vector<float> most(5, -100);
  for (int seed = 0; seed < 1000; ++seed) {
    episode.Reset(seed);
    for (size_t i = 0; i < least.size(); ++i) {
      least[i] = std::min(least[i], episode.Observation()[i]);
      most[i] = std::max(most[i], episode.Observation()[i]);
    }
  }
  const auto just_over = [](float limit) { return FloatNear(limit + 0.02F, 0.0201); };
  // The block's corners are 0.283 m from its middle.
  EXPECT_THAT(least, ElementsAre(just_over(0.3), just_over(0.583), just_over(0.25), just_over(-1),
                                 just_over(0)));
  EXPECT_NEAR(most[3], 2, 0.03);
  EXPECT_NEAR(most[4], std::tan(0.5), 0.02);
}

}  // namespace
}  // namespace landfall::task
