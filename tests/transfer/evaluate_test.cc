#include "transfer/evaluate.h"

#include "common/rollout/evaluation_runner.h"
#include "common/store/json.h"
#include "common/store/run_folder.h"
#include "tests/support/fixtures.h"
#include "transfer/evaluation_report.h"

namespace landfall::transfer {
namespace {

class EvaluateTest : public testing::Test {
 protected:
  void SetUp() override {
    const store::RunFolder run(temp_ / "run");
    proto::Checkpoint checkpoint;
    *checkpoint.add_versions() = RandomVersion(*task_);
    ASSERT_THAT(run.WriteExperiment(task_->bundle), IsOk());
    ASSERT_THAT(run.WriteCheckpoint(checkpoint), IsOk());
  }

  absl::StatusOr<proto::EvalReport> Run(EvaluationOptions options) {
    options.run = temp_ / "run";
    return Evaluate(options, [](int /*finished*/) {});
  }

  TempFolder temp_;
  std::shared_ptr<const task::Task> task_ = TaskOf(kCartpole);
};

TEST_F(EvaluateTest, DependsOnTheSeedAndTheStageButNotOnThreads) {
  const proto::EvalReport report = Run({.episodes = 37}).value();
  EXPECT_EQ(report.episodes(), 37);
  EXPECT_EQ(report.stage(), 1);
  EXPECT_EQ(store::ToJson(Run({.episodes = 37, .threads = 3}).value()), store::ToJson(report));
  EXPECT_NE(Run({.episodes = 37, .seed = 1})->mean_return(), report.mean_return());
  EXPECT_NE(Run({.episodes = 37, .stage = 0})->mean_return(), report.mean_return());
  EXPECT_THAT(Run({.stage = 2}), FailsWith("stages 0 to 1"));
}

TEST_F(EvaluateTest, OverridesMayChangeTheConditionsButNotTheController) {
  EXPECT_EQ(Run({.overrides = {"terminations=null"}})->success_rate(), 1);
  EXPECT_THAT(Run({.overrides = {"control.action_scale=1"}}), FailsWith("another controller"));
  const std::string other =
      temp_.Write("other.yaml",
                  "terminations: null\nextends: " + std::filesystem::absolute(kCartpole).string());
  EXPECT_EQ(Run({.conditions = other})->success_rate(), 1);
}

TEST_F(EvaluateTest, AnOverrideWinsOverTheStages) {
  const proto::Experiment& experiment = task_->experiment();
  const std::string name = experiment.curriculum().stages(1).ranges(0).name();
  EXPECT_NE(Run({.episodes = 1})->ranges().at(name).high(), 1);
  for (const std::string& change : {name + ".range=[1, 1]", name + "={range: 1}"})
    EXPECT_EQ(
        Run({.overrides = {"randomizers." + change}, .episodes = 1})->ranges().at(name).high(), 1);
}

TEST_F(EvaluateTest, AnEpisodeIsTheSameInAnyUnit) {
  rollout::EnvironmentBatch batch(task_);
  const auto run = [&](int first, int count) {
    proto::EvaluationUnit unit;
    unit.set_first_episode(first);
    unit.set_episodes(count);
    return rollout::RunEvaluationUnit(RandomActor(*task_), unit, batch).value();
  };
  const std::vector<proto::EpisodeRecord> together = run(0, 9);
  for (int i = 0; i < 9; ++i)
    EXPECT_EQ(run(i, 1).front().SerializeAsString(), together[i].SerializeAsString());
}

TEST(SummarizeEpisodes, GivesEachFailureOneCauseAndWilsonsInterval) {
  const auto task = TaskOf(kGo2Walk, {"measures=null"});
  std::vector<proto::EpisodeRecord> episodes(10);
  for (int i = 0; i < 10; ++i) {
    episodes[i].set_ending(i == 0 ? proto::EpisodeRecord::TERMINATED
                                  : proto::EpisodeRecord::TIMED_OUT);
    episodes[i].set_termination(1);
    episodes[i].set_success(i >= 2);
    episodes[i].set_total_reward(i);
    for (const double error : {0.1, i == 1 ? 1.2 : 0.2}) {
      proto::Tally& tally = *episodes[i].add_measures();
      tally.set_sum(error);
      tally.set_count(1);
    }
  }
  const proto::EvalReport report = SummarizeEpisodes(*task, episodes);
  EXPECT_EQ(report.success_rate(), 0.8);
  EXPECT_NEAR(report.success_rate_low(), 0.4902, 1e-4);
  EXPECT_NEAR(report.success_rate_high(), 0.9433, 1e-4);
  EXPECT_EQ(report.mean_return(), 4.5);
  EXPECT_NEAR(report.measures().at("yaw_rate_error_rad_s"), 0.3, 1e-12);
  EXPECT_THAT(report.failures(),
              testing::UnorderedElementsAre(testing::Pair("terminations.tilted", 1),
                                            testing::Pair("success.yaw_rate_error_rad_s", 1)));
}

}  // namespace
}  // namespace landfall::transfer
