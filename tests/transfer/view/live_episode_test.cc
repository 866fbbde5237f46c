#include "transfer/view/live_episode.h"

#include "task/rollout/evaluation_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::transfer {
namespace {

using Actions = LiveEpisode::Actions;
using sim::EngineKind;

std::unique_ptr<LiveEpisode> OpenLive(const std::string& source, const Words& overrides = {},
                                      EngineKind engine = EngineKind::kMujoco) {
  return LiveEpisode::Open({.run = source, .overrides = overrides}, engine, /*seed=*/3).value();
}

const sim::Readings& ReadingsOf(LiveEpisode& live) {
  return live.environment().simulator().readings();
}

TEST(LiveEpisode, LeftAloneIsTheEpisodeOfAnEvaluation) {
  const TempFolder folder;
  WriteRandomRun(*TaskOf(kGo2Walk, {"episode.length_s=0.4", "terminations=null"}), folder / "run");
  const auto live = OpenLive(folder / "run");
  const Scenario& scenario = live->source().scenario;
  std::vector<sim::Vector3> path;
  rollout::EvaluationRunner runner(scenario.task);
  runner.set_watcher([&path](task::Environment& environment, sim::State /*state*/) {
    path.push_back(environment.simulator().readings().base_position);
  });
  proto::EvaluationUnit unit;
  unit.set_seed(3);
  unit.set_episodes(2);
  ASSERT_THAT(runner.Run(rollout::Actor::Create(*scenario.task, scenario.version).value(), unit),
              IsOk());
  // The last pose of an episode is never shown.
  path.erase(path.begin() + 20);
  for (int step = 0; step < 40; ++step) {
    ASSERT_EQ(ReadingsOf(*live).base_position, path[step]) << step;
    ASSERT_THAT(live->Step(Actions::kPolicy), IsOk());
  }
  EXPECT_THAT(live->last_ending(), testing::StartsWith("Episode 1 failed (success."));
}

TEST(LiveEpisode, SteeringReachesThePolicyAndLiftsTheTimeLimit) {
  const auto live =
      OpenLive(kGo2Walk, {"episode.length_s=0.1", "commands.velocity.interval_s=0.04"});
  EXPECT_THAT(live->Steer(std::vector{1.0}), FailsWith("3 values, not 1"));
  ASSERT_THAT(live->Steer(std::vector{0.5, -0.25, 2.0}), IsOk());
  for (int step = 0; step < 12; ++step) {
    ASSERT_THAT(live->Step(Actions::kZero), IsOk());
    EXPECT_THAT(live->environment().Observation(live->state()).subspan(6, 3),
                testing::ElementsAre(0.5, -0.25, 2));
  }
  EXPECT_EQ(live->episode(), 0);
  ASSERT_THAT(live->Steer({}), IsOk());
  ASSERT_THAT(live->Step(Actions::kZero), IsOk());
  EXPECT_EQ(live->episode(), 1);
}

TEST(LiveEpisode, APushChangesTheVelocityInEveryEngine) {
  for (const EngineKind engine : {EngineKind::kMujoco, EngineKind::kLanes, EngineKind::kBullet}) {
    const auto live = OpenLive(kGo2Walk, {"events.reset_base.clearance_m=2"}, engine);
    ASSERT_THAT(live->Step(Actions::kZero), IsOk());
    const double before_m = ReadingsOf(*live).base_position[1];
    ASSERT_THAT(live->Push({0, 2, 0}), IsOk());
    for (int step = 0; step < 10; ++step) ASSERT_THAT(live->Step(Actions::kZero), IsOk());
    EXPECT_NEAR(ReadingsOf(*live).base_position[1] - before_m, 2 * 0.2, 0.01) << NameOf(engine);
  }
  EXPECT_THAT(OpenLive(kCartpole)->Push({0, 1, 0}), FailsWith("fixed base"));
}

TEST(LiveEpisode, APinnedRandomizerHoldsBeyondItsRangeAndARefusedOneChangesNothing) {
  const auto live = OpenLive(kGo2Walk);
  const auto mass_kg = [&live] {
    return mj_getTotalmass(&live->environment().simulator().physics().model);
  };
  const double drawn_kg = mass_kg();
  ASSERT_THAT(live->Pin(0, 3), IsOk());
  EXPECT_NEAR(mass_kg(), 3 * mj_getTotalmass(live->task().world.model.get()), 1e-9);
  const double pinned_kg = mass_kg();
  EXPECT_THAT(live->Pin(0, -1), FailsWith("mass_scale"));
  ASSERT_THAT(live->SetEngine(EngineKind::kLanes), IsOk());
  EXPECT_EQ(mass_kg(), pinned_kg);
  ASSERT_THAT(live->Pin(0, std::nullopt), IsOk());
  EXPECT_EQ(mass_kg(), drawn_kg);
}

TEST(LiveEpisode, OpensWhatEachReleaseStored) {
  namespace fs = std::filesystem;
  std::vector<fs::path> exports;
  for (const auto& release : fs::directory_iterator("tests/data/releases")) {
    for (const auto& folder : fs::directory_iterator(release.path() / "exports"))
      exports.push_back(folder.path());
  }
  ASSERT_FALSE(exports.empty());
  for (const fs::path& folder : exports) {
    SCOPED_TRACE(folder.string());
    const auto run = OpenLive(folder.parent_path().parent_path() / "runs" / folder.filename());
    const auto exported = OpenLive(folder);
    for (const auto& live : {run.get(), exported.get()})
      ASSERT_THAT(live->Step(Actions::kPolicy), IsOk());
    // An export does not know how far its run had widened a range, so the draws differ a little.
    EXPECT_THAT(
        ReadingsOf(*run).joint_position,
        testing::Pointwise(testing::DoubleNear(1e-3), ReadingsOf(*exported).joint_position));
  }
}

}  // namespace
}  // namespace landfall::transfer
