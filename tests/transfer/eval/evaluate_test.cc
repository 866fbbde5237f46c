#include "transfer/eval/evaluate.h"

#include "absl/status/status_macros.h"
#include "common/store/json.h"
#include "common/store/run_folder.h"
#include "task/rollout/evaluation_runner.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/summary.h"

namespace landfall::transfer {
namespace {

class EvaluateTest : public testing::Test {
 protected:
  void SetUp() override { WriteRandomRun(*task_, temp_ / "run"); }

  absl::StatusOr<proto::EvalReport> Run(SubjectOptions subject,
                                        const EvaluationOptions& options = {.episodes = 37},
                                        Trials trials = {}) {
    subject.run = temp_ / "run";
    ABSL_ASSIGN_OR_RETURN(const Subject loaded, LoadSubject(subject));
    ABSL_ASSIGN_OR_RETURN(const Evaluation evaluation, Evaluate(loaded, options, trials));
    return evaluation.report;
  }

  std::string Variant(const std::string& name, const std::string& changes) {
    return temp_.Write(name,
                       changes + "\nextends: " + std::filesystem::absolute(kCartpole).string());
  }

  TempFolder temp_;
  std::shared_ptr<const task::Task> task_ = TaskOf(kCartpole);
};

TEST_F(EvaluateTest, DependsOnTheSeedTheStageAndTheEngineButNotOnThreads) {
  const proto::EvalReport report = Run({}).value();
  EXPECT_EQ(report.episodes(), 37);
  EXPECT_EQ(report.stage(), 1);
  EXPECT_EQ(store::ToJson(Run({}, {37}, {.threads = 3}).value()), store::ToJson(report));
  EXPECT_NE(Run({}, {37}, {.seed = 1})->mean_return(), report.mean_return());
  EXPECT_NE(Run({.stage = 0})->mean_return(), report.mean_return());
  EXPECT_THAT(Run({.stage = 2}), FailsWith("stages 0 to 1"));
  // Without friction, the engines agree to the last bit.
  const SubjectOptions rubbing{.overrides = {"randomizers.joint_friction_nm.range=1"}};
  const proto::EvalReport bullet = Run(rubbing, {37, sim::EngineKind::kBullet}).value();
  EXPECT_NE(bullet.mean_return(), Run(rubbing)->mean_return());
  EXPECT_EQ(store::ToJson(Run(rubbing, {37, sim::EngineKind::kBullet}, {.threads = 3}).value()),
            store::ToJson(bullet));
}

TEST_F(EvaluateTest, ThePolicyKeepsItsControllerInOtherConditions) {
  EXPECT_EQ(Run({.overrides = {"terminations=null"}})->success_rate(), 1);
  EXPECT_THAT(Run({.overrides = {"control.action_scale=1"}}), FailsWith("another controller"));
  EXPECT_EQ(Run({.conditions = Variant("easy.yaml", "terminations: null")})->success_rate(), 1);
  const std::string other =
      Variant("other.yaml",
              "control: {filter_ms: 50}\nrobot: {kp: 5}\nobservations: {actor: {gravity: null}}");
  EXPECT_EQ(Run({.conditions = other})->mean_return(), Run({})->mean_return());
  EXPECT_THAT(Run({.conditions = kGo2Walk}),
              FailsWith("does not fit the robot and the task of 'go2_walk_base'"));
}

TEST_F(EvaluateTest, AnOverrideWinsOverTheStages) {
  EXPECT_EQ(Run({}, {1})->ranges().at("mass_scale").high(), 1.2);
  for (const char* change :
       {"randomizers.mass_scale.range=[1, 1]", "randomizers.mass_scale={range: 1}"})
    EXPECT_EQ(Run({.overrides = {change}}, {1})->ranges().at("mass_scale").high(), 1);
}

TEST_F(EvaluateTest, TheEpisodesOfADrawShareTheirPhysicsAndNothingElse) {
  const Episodes episodes = Trials()
                                .Run(LoadSubject({.run = temp_ / "run"})->scenario,
                                     {.episodes = 6, .episodes_per_draw = 3})
                                .value();
  EXPECT_EQ(episodes[0].draws(0), episodes[2].draws(0));
  EXPECT_NE(episodes[2].draws(0), episodes[3].draws(0));
  EXPECT_NE(episodes[0].total_reward(), episodes[2].total_reward());
}

// Success is a draw of the mass under 1.5, and the range is 0.8 to 1.2.
TEST_F(EvaluateTest, StressFindsWhereSuccessCollapses) {
  const proto::Stress stress =
      Run({.overrides = {"terminations=null", "episode.length_s=0.2",
                         "success={light: {type: expression, value: 'draws[0]', below: 1.5}}"}},
          {.episodes = 10, .sweep_episodes = 2})
          ->stress();
  EXPECT_NEAR(stress.widened_ranges().at("mass_scale").low(), 0.76, 1e-12);
  EXPECT_NEAR(stress.widened_ranges().at("latency_ms").high(), 11, 1e-12);
  EXPECT_EQ(stress.widened_ranges().at("latency_ms").low(), 0);
  EXPECT_EQ(stress.measure_better(), "mass_scale");
  ASSERT_EQ(stress.sweeps_size(), 3);
  EXPECT_EQ(stress.sweeps(0).end(), "high");
  EXPECT_NEAR(stress.sweeps(0).value(), 1.5, 0.03);
  EXPECT_NEAR(stress.sweeps(0).margin(), 0.75, 0.07);
  EXPECT_FALSE(stress.sweeps(1).collapses());
}

TEST_F(EvaluateTest, StressGivesTheMarginOfDelay) {
  const proto::Stress stress =
      Run({.overrides = {"terminations=null", "episode.length_s=0.2",
                         "success={prompt: {type: expression, value: 'draws[1]', below: 25}}"}},
          {.episodes = 10, .sweep_episodes = 2})
          ->stress();
  EXPECT_EQ(stress.measure_better(), "latency_ms");
  EXPECT_NEAR(stress.sweeps(0).value(), 25, 2.5);
}

Episodes WithSuccesses(const std::string& pattern) {
  Episodes episodes(pattern.size());
  for (size_t i = 0; i < pattern.size(); ++i) {
    episodes[i].set_success(pattern[i] == '+');
    episodes[i].set_total_reward(pattern[i] == '+' ? 10 : 0);
  }
  return episodes;
}

TEST(SummarizeTail, TakesTheFifthPercentileOfTheDraws) {
  // Of 40 draws, the second worst.
  const proto::Tail tail = SummarizeTail(
      *TaskOf(kCartpole), WithSuccesses("++--+---" + std::string(148, '+') + "----"), 4);
  EXPECT_EQ(tail.success_rate_p5(), 0.25);
  EXPECT_EQ(tail.mean_return_p5(), 2.5);
  EXPECT_EQ(tail.draws(0).success_rate(), 0);
}

TEST(Compare, PairsTheEpisodes) {
  const proto::Comparison both =
      Compare(WithSuccesses("++++++--"), WithSuccesses("+++---+-"), "other");
  EXPECT_EQ(both.lost(), 3);
  EXPECT_EQ(both.gained(), 1);
  // -0.2 +- 1.96 sqrt((0.6 - 0.04) / 10), and -2.5 +- 1.96 sqrt(50 / 8)
  EXPECT_NEAR(both.success_change_interval().high(), 0.2638, 1e-4);
  EXPECT_NEAR(both.return_change_interval().low(), -7.4, 1e-3);
}

TEST(Compare, PairsTheMeasuresOfEpisodesInWhichBothHaveOne) {
  const auto with = [](const std::vector<std::pair<double, double>>& tallies) {
    Episodes episodes(tallies.size());
    for (size_t i = 0; i < tallies.size(); ++i) {
      episodes[i].set_ending(proto::EpisodeRecord::TIMED_OUT);
      proto::Tally& tally = *episodes[i].add_measures();
      tally.set_sum(tallies[i].first);
      tally.set_count(tallies[i].second);
    }
    return episodes;
  };
  proto::Comparison both;
  CompareMeasures(Words{"error"}, with({{10, 1}, {40, 2}, {0, 0}}),
                  with({{22, 2}, {23, 1}, {99, 1}}), both);
  // Changes of 1 and 3: 2 +- 1.96 sqrt(2 / 2)
  EXPECT_NEAR(both.measure_change_intervals().at("error").low(), 0.04, 1e-3);
  EXPECT_NEAR(both.measure_change_intervals().at("error").high(), 3.96, 1e-3);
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
  EXPECT_NEAR(report.success_rate_interval().low(), 0.4902, 1e-4);
  EXPECT_NEAR(report.success_rate_interval().high(), 0.9433, 1e-4);
  EXPECT_EQ(report.mean_return(), 4.5);
  EXPECT_NEAR(report.measures().at("yaw_rate_error_rad_s"), 0.3, 1e-12);
  EXPECT_THAT(report.failures(),
              testing::UnorderedElementsAre(testing::Pair("terminations.tilted", 1),
                                            testing::Pair("success.yaw_rate_error_rad_s", 1)));
}

}  // namespace
}  // namespace landfall::transfer
