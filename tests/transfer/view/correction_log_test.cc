#include "transfer/view/correction_log.h"

#include "tests/support/fixtures.h"
#include "transfer/compare/refine.h"
#include "transfer/view/live_episode.h"

namespace landfall::transfer {
namespace {

TEST(Corrections, WhatAnOperatorDidInTheViewerBecomesTheNextRunsDemonstrations) {
  const TempFolder folder;
  WriteRandomRun(*TaskOf("configs/so101_reach.yaml"), folder / "run");
  const auto live = LiveEpisode::Open({.run = folder / "run"}, sim::EngineKind::kMujoco, 1).value();
  live->LogCorrections(folder / "log.csv");
  const int actions = live->task().action_size();
  const int steps = live->task().episode_steps;
  const std::vector<float> action(actions, 0.05);
  for (int step = 0; step < 3 * steps; ++step) {
    // The operator leaves the second episode alone.
    const bool takes_over = step / steps != 1 && step % steps < 10;
    ASSERT_THAT(live->Correct(std::span(action).first(takes_over ? actions : 0)), IsOk());
    ASSERT_THAT(live->Step(LiveEpisode::Actions::kPolicy), IsOk());
  }
  EXPECT_EQ(live->logs_written(), 2);

  const proto::RefineReport report =
      Refine(
          {.evidence = {{.run = folder / "run"}, {folder / "log_001.csv", folder / "log_002.csv"}},
           .experiment = folder / "next.yaml"},
          {})
          .value();
  EXPECT_EQ(report.corrections_size(), 2);
  const task::Demonstrations shown = TaskOf(folder / "next.yaml")->demonstrations;
  EXPECT_THAT(shown.starts, testing::ElementsAre(0, steps));
  // The last action has no effect in this experiment, so a log cannot show it.
  for (int i = 0; i < 10 * actions; ++i)
    EXPECT_NEAR(shown.actions[i], i % actions < 3 ? 0.05 : 0, 0.001) << i;
  EXPECT_NEAR(shown.weights[9] / shown.weights[10], 5, 1e-4);
}

TEST(Corrections, AnEpisodeThatIsCutShortLeavesALogOnlyIfItWasCorrected) {
  const TempFolder folder;
  WriteRandomRun(*TaskOf(kCartpole), folder / "run");
  std::filesystem::create_directory(folder / "logs");
  const std::vector<float> action = {0};
  for (const size_t corrected_values : {0, 1, 0}) {
    const auto live =
        LiveEpisode::Open({.run = folder / "run"}, sim::EngineKind::kMujoco, 1).value();
    live->LogCorrections(folder / "logs/log.csv");
    ASSERT_THAT(live->Step(LiveEpisode::Actions::kPolicy), IsOk());
    ASSERT_THAT(live->Correct(std::span(action).first(corrected_values)), IsOk());
    ASSERT_THAT(live->Step(LiveEpisode::Actions::kPolicy), IsOk());
  }
  Words names;
  for (const auto& file : std::filesystem::directory_iterator(folder / "logs"))
    names.push_back(file.path().filename());
  ASSERT_THAT(names, testing::ElementsAre("log_001.csv"));
  EXPECT_THAT(Contents(folder / "logs/log_001.csv"),
              testing::ContainsRegex("corrected\n0,[^\n]*,0\n1,[^\n]*,1\n$"));
}

}  // namespace
}  // namespace landfall::transfer
