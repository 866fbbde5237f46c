#include "transfer/view/correction_log.h"

#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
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

class LoggedLines final : public absl::LogSink {
 public:
  LoggedLines() { absl::AddLogSink(this); }
  LoggedLines(const LoggedLines&) = delete;
  LoggedLines& operator=(const LoggedLines&) = delete;
  ~LoggedLines() override { absl::RemoveLogSink(this); }

  void Send(const absl::LogEntry& entry) override { lines_.emplace_back(entry.text_message()); }
  [[nodiscard]] const Words& lines() const { return lines_; }

 private:
  Words lines_;
};

TEST(Corrections, AFullLogWarnsAtOnceAndAtEachLaterTakeover) {
  const TempFolder folder;
  WriteRandomRun(*TaskOf(kCartpole), folder / "run");
  const auto live = LiveEpisode::Open({.run = folder / "run"}, sim::EngineKind::kMujoco, 1).value();
  CorrectionLog log(folder / "log.csv", live->task(), /*most_values=*/1);
  const std::vector<float> action = {0};
  const std::span<const float> targets = live->environment().Act(live->state(), action);
  const LoggedLines logged;
  for (const bool is_corrected : {true, false, false, true, true})
    log.Add(live->environment(), targets, is_corrected);
  const auto warning = testing::ContainsRegex("log.csv: .* limit of 1 values .* not saved");
  EXPECT_THAT(logged.lines(), testing::ElementsAre(warning, warning));
  EXPECT_TRUE(log.EndEpisode("").value());

  // The next episode has room again.
  log.Add(live->environment(), targets, /*is_corrected=*/true);
  EXPECT_THAT(logged.lines(), testing::SizeIs(2));
  EXPECT_TRUE(log.EndEpisode("").value());
}

}  // namespace
}  // namespace landfall::transfer
