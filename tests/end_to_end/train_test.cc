#include <csignal>

#include "absl/strings/str_split.h"
#include "proto/transfer.pb.h"
#include "tests/support/programs.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// The Go2 on a small scale. Any episode that lasts succeeds, so it passes through every stage.
Words SmallGo2() {
  return Set({"rollout={envs: 24, shard_envs: 4, steps: 8}", "episode.length_s=0.2", "success=null",
              "curriculum.window_episodes=40", "budget.samples=3800"});
}

class TrainTest : public testing::Test {
 protected:
  Words Command(const std::string& file, const std::string& run, const Words& more) {
    return Words{"landfall", "train", file, "--out", temp_ / run, "--json"} + more;
  }

  proto::Summary Train(const std::string& file, const std::string& run, const Words& more = {}) {
    return Program(Command(file, run, more)).Result<proto::Summary>();
  }

  std::string Refusal(const std::string& file, const std::string& run, const Words& more = {}) {
    return Program(Command(file, run, more)).Result<proto::ErrorReport>(2).error();
  }

  proto::EvalReport Eval(const std::string& run) {
    return Program({"landfall", "eval", temp_ / run, "--json"}).Result<proto::EvalReport>();
  }

  Words CurveRows(const std::string& run) {
    return absl::StrSplit(Contents(temp_ / run + "/metrics.csv"), '\n', absl::SkipEmpty());
  }

  double LastOfCurve(const std::string& run, const std::string& column) {
    const Words names = absl::StrSplit(CurveRows(run).front(), ',');
    const Words last = absl::StrSplit(CurveRows(run).back(), ',');
    return std::stod(last.at(std::ranges::find(names, column) - names.begin()));
  }

  TempFolder temp_;
};

TEST_F(TrainTest, LearnsToBalanceAPole) {
  EXPECT_EQ(Train(kCartpole, "untrained", Set({"budget.samples=1"})).promote_above(), 0.85);
  EXPECT_LT(Eval("untrained").success_rate(), 0.2);

  const proto::Summary summary = Train(kCartpole, "trained");
  EXPECT_EQ(summary.state(), "succeeded");
  EXPECT_EQ(summary.samples(), 157 * 1024);
  EXPECT_EQ(summary.stage(), 1);
  EXPECT_FALSE(summary.has_promote_above());
  std::filesystem::rename(temp_ / "trained", temp_ / "moved");
  const proto::EvalReport report = Eval("moved");
  EXPECT_GE(report.success_rate(), 0.9);
  EXPECT_EQ(report.weights_sha256(), summary.weights_sha256());

  Train(kCartpole, "warm",
        Set({"budget.samples=1", "seed=5"}) + Words{"--warm-start", temp_ / "moved"});
  EXPECT_GE(Eval("warm").success_rate(), 0.8);
}

TEST_F(TrainTest, TheWeightsDependOnTheSeedButNotOnWorkersOrThreads) {
  const proto::Summary plain = Train(kGo2Walk, "plain", SmallGo2() + Words{"--threads", "1"});
  ASSERT_EQ(plain.stage(), 2);
  ASSERT_EQ(plain.weights_sha256().size(), 64U);
  EXPECT_EQ(Train(kGo2Walk, "threads", SmallGo2() + Words{"--threads", "2"}).weights_sha256(),
            plain.weights_sha256());
  EXPECT_EQ(Train(kGo2Walk, "workers", SmallGo2() + Words{"--workers", "3"}).weights_sha256(),
            plain.weights_sha256());
  EXPECT_NE(Train(kGo2Walk, "seed", SmallGo2() + Set({"seed=2"})).weights_sha256(),
            plain.weights_sha256());
}

TEST_F(TrainTest, TheWeightsAreTheSameWithEveryModelOfTheRealityGapOn) {
  const proto::Summary plain = Train(kEverything, "plain", SmallGo2() + Words{"--threads", "1"});
  ASSERT_EQ(plain.stage(), 2);
  EXPECT_EQ(plain.diverged_episodes(), 0);
  Train(kEverything, "resumed", SmallGo2() + Set({"budget.samples=900"}));
  EXPECT_EQ(Train(kEverything, "resumed", SmallGo2() + Words{"--resume", "--workers", "3"})
                .weights_sha256(),
            plain.weights_sha256());
  EXPECT_EQ(Eval("resumed").weights_sha256(), plain.weights_sha256());
}

TEST_F(TrainTest, ArmsDronesAndTerrainGiveOneHashHoweverTheyAreRun) {
  for (const std::string name : {"panda_lift", "ur5e_reach", "crazyflie_hover", "go2_rough"}) {
    const Words settings = SmallGo2() + Set({"budget.samples=960"});
    const proto::Summary whole = Train(name, name, settings + Words{"--threads", "1"});
    Train(name, name + "_parts", settings + Set({"budget.samples=384"}));
    EXPECT_EQ(Train(name, name + "_parts", settings + Words{"--resume", "--workers", "2"})
                  .weights_sha256(),
              whole.weights_sha256())
        << name;
  }
}

TEST_F(TrainTest, WidenedRangesAreCheckpointedChartedAndEvaluated) {
  const std::string adr = "configs/go2_adr.yaml";
  const Words settings = SmallGo2() + Set({"curriculum.adr.window_episodes=3"});
  const proto::Summary whole = Train(adr, "whole", settings + Words{"--threads", "1"});
  Train(adr, "parts", settings + Set({"budget.samples=1500"}));
  const double early = Eval("parts").ranges().at("latency_ms").high();
  EXPECT_EQ(Train(adr, "parts", settings + Words{"--resume", "--workers", "2"}).weights_sha256(),
            whole.weights_sha256());
  const double late = Eval("parts").ranges().at("latency_ms").high();
  EXPECT_GT(late, early);
  const Words without = Words{"landfall", "eval", temp_ / "parts", "--json", "--episodes", "1"} +
                        Set({"curriculum.adr.limits.mass_scale=null"});
  EXPECT_EQ(Program(without).Result<proto::EvalReport>().ranges().at("latency_ms").high(), late);
  EXPECT_NEAR(LastOfCurve("parts", "range/latency_ms/high"), late, 1e-4);
}

TEST_F(TrainTest, TheCurvesShowWhatWasDrawn) {
  // 512 episodes end in the round, so the draws come close to both ends of 0.95 to 1.05.
  Train(kCartpole, "run", Set({"episode.length_s=0.08", "budget.samples=1"}));
  EXPECT_NEAR(LastOfCurve("run", "drawn/mass_scale/low"), 0.951, 0.001);
  EXPECT_NEAR(LastOfCurve("run", "drawn/mass_scale/high"), 1.049, 0.001);
}

TEST_F(TrainTest, ShowsEachTracksGateAndWarnsOfOneThatStalls) {
  Program training(Command(kCartpole, "run",
                           Set({"episode.length_s=0.08", "budget.samples=6144",
                                "curriculum.tracks=[{name: hard, promote_above: 1, stages: [{}, "
                                "{}]}, {name: late, after_samples: 1e9, stages: [{}, {}]}]"})));
  const auto summary = training.Result<proto::Summary>();
  ASSERT_EQ(summary.tracks_size(), 2);
  EXPECT_FALSE(summary.tracks(0).waiting());
  EXPECT_TRUE(summary.tracks(1).waiting());
  EXPECT_EQ(summary.tracks(0).success_rate(), 1);
  EXPECT_EQ(summary.tracks(0).promote_above(), 1);
  EXPECT_EQ(LastOfCurve("run", "success_rate/hard"), 1);
  EXPECT_THAT(training.errors(), HasSubstr("stage 0 of hard has stalled: success is 100%"));
}

TEST_F(TrainTest, WarnsOfAPolicyThatSinksIn) {
  const Words soft = Set({"randomizers.contact_time_ms.range=100"});
  Program training(Command(kGo2Walk, "soft", SmallGo2() + soft + Set({"budget.samples=6000"})));
  training.Result<proto::Summary>();
  EXPECT_THAT(training.errors(), HasSubstr("mm deep"));
  EXPECT_THAT(Eval("soft").warnings(), testing::Contains(HasSubstr("mm deep")));
}

TEST_F(TrainTest, SymmetricWeightsDependOnNeitherWorkersNorStops) {
  Train("go2_walk", "stopped", SmallGo2() + Set({"budget.samples=192"}));
  EXPECT_EQ(Train("go2_walk", "stopped", SmallGo2() + Words{"--resume", "--workers", "3"})
                .weights_sha256(),
            Train("go2_walk", "whole", SmallGo2() + Words{"--threads", "1"}).weights_sha256());
}

TEST_F(TrainTest, AResumedRunEqualsAnUninterruptedOneAtEveryLag) {
  for (const std::string lag : {"0", "1", "2"}) {
    const Words settings = SmallGo2() + Set({"rollout.lag=" + lag});
    const proto::Summary whole = Train(kGo2Walk, "whole" + lag, settings);
    // Stopped before the first promotion, and again on the update that makes it.
    EXPECT_EQ(Train(kGo2Walk, lag, settings + Set({"budget.samples=192"})).stage(), 0);
    const Words rows = CurveRows("whole" + lag);
    const auto promoted = std::ranges::find_if(
        rows, [](const std::string& row) { return Words(absl::StrSplit(row, ','))[4] == "1"; });
    const std::string samples = promoted->substr(0, promoted->find(','));
    EXPECT_EQ(
        Train(kGo2Walk, lag, settings + Set({"budget.samples=" + samples}) + Words{"--resume"})
            .stage(),
        1);

    const proto::Summary resumed = Train(kGo2Walk, lag, settings + Words{"--resume"});
    EXPECT_EQ(resumed.stage(), 2);
    EXPECT_EQ(resumed.weights_sha256(), whole.weights_sha256());
    EXPECT_EQ(resumed.episodes(), whole.episodes());
    EXPECT_EQ(CurveRows(lag).size(), rows.size());
  }
}

TEST_F(TrainTest, TheClusterBatchGivesOneHashHoweverItIsRun) {
  const std::string cluster = "configs/go2_walk_cluster.yaml";
  const Words settings = Set({"episode.length_s=0.06", "success=null", "budget.samples=98304"});
  const proto::Summary whole = Train(cluster, "whole", settings + Words{"--threads", "2"});
  EXPECT_GE(whole.stage(), 1);
  Train(cluster, "parts", settings + Set({"budget.samples=1"}) + Words{"--threads", "1"});
  EXPECT_EQ(
      Train(cluster, "parts", settings + Words{"--resume", "--workers", "3"}).weights_sha256(),
      whole.weights_sha256());
}

TEST_F(TrainTest, CtrlCSavesAndBothProcessesServeMetrics) {
  Program train(Command(kCartpole, "run", Set({"budget.samples=1e9"})));
  const std::string learner = train.WordAfter(", metrics on ");
  const std::string worker = train.WordAfter("(metrics on ");
  ASSERT_TRUE(
      Eventually([&] { return MetricValue(Scrape(learner), "landfall_run_updates_total") >= 5; }));
  // The series is absent after a round in which no episode ended.
  EXPECT_TRUE(Eventually([&] {
    return MetricValue(
               Scrape(learner),
               R"(landfall_run_reward_per_second{name="cartpole",run="local",term="alive"})") > 0;
  }));
  EXPECT_EQ(MetricValue(Scrape(learner), "landfall_run_promote_above_ratio"), 0.85);
  EXPECT_GE(MetricValue(Scrape(worker), "landfall_worker_samples_total"), 5 * 1024);
  EXPECT_THAT(Refusal(kCartpole, "run", {"--resume"}), HasSubstr("in use"));

  train.process().Signal(SIGINT);
  const auto stopped = train.Result<proto::Summary>(1);
  EXPECT_EQ(stopped.state(), "stopped");
  const Words budget = Set({"budget.samples=" + std::to_string(stopped.samples() + 4096)});
  EXPECT_EQ(Train(kCartpole, "run", budget + Words{"--resume"}).weights_sha256(),
            Train(kCartpole, "whole", budget).weights_sha256());
  EXPECT_TRUE(Scrape(worker).empty()) << "the worker outlived its run";
}

TEST_F(TrainTest, TheBestCheckpointIsTheOneWithTheHighestReturn) {
  // Nothing succeeds and nothing is learned, so the returns go up and down by chance.
  const Words aimless = Set({"curriculum.stages=[{}]", "terminations.tilt.max_deg=3",
                             "episode.length_s=1", "ppo={learning_rate: 1e-6, target_kl: 0}"});
  std::vector<std::tuple<double, double, int64_t>> scores;
  while (scores.size() < 3 || (std::ranges::max(scores) == scores.back() && scores.size() < 30)) {
    const Words budget = Set({"budget.samples=" + std::to_string(1024 * (3 + scores.size()))});
    const proto::Summary saved = Train(kCartpole, "run", aimless + budget + Words{"--resume"});
    scores.emplace_back(saved.success_rate(), saved.mean_return(), saved.samples());
  }
  const int64_t best = std::get<2>(std::ranges::max(scores));
  ASSERT_NE(best, std::get<2>(scores.back())) << "the latest would pass for it";
  EXPECT_EQ(Program({"landfall", "eval", temp_ / "run", "--checkpoint", "best", "--json"})
                .Result<proto::EvalReport>()
                .samples(),
            best);
}

TEST_F(TrainTest, ARunInWhichAllDivergesFailsWithTheReason) {
  const auto summary = Program(Command(kCartpole, "run", Set({"physics.divergence_speed=0.001"})))
                           .Result<proto::Summary>(1);
  EXPECT_EQ(summary.state(), "failed");
  EXPECT_THAT(summary.error(), HasSubstr("every episode diverged"));
  EXPECT_EQ(summary.diverged_episodes(), summary.episodes());
  EXPECT_EQ(Program({"landfall", "diagnose", temp_ / "run", "--json"})
                .Result<proto::DivergenceReport>()
                .cause(),
            "physics");
}

// Only a heavy robot's reward goes wrong, after 23 steps, which is in the second round.
TEST_F(TrainTest, DiagnoseReplaysAnEpisodeThatDiverged) {
  const Words settings = Set({"terminations=null",
                              "rewards.odd={type: expression, weight: 1, value: 'sqrt(max(0.9 - "
                              "time, 1.04 - draws[0]))'}"});
  const Words diagnose = {"landfall", "diagnose", temp_ / "run", "--json"};
  Train(kCartpole, "run", settings + Set({"budget.samples=1024"}));
  EXPECT_THAT(Program(diagnose).Result<proto::ErrorReport>(2).error(),
              HasSubstr("no training episode"));
  EXPECT_GT(Train(kCartpole, "run", settings + Set({"budget.samples=4096"}) + Words{"--resume"})
                .diverged_episodes(),
            0);
  const auto report = Program(diagnose).Result<proto::DivergenceReport>();
  EXPECT_EQ(report.cause(), "rewards.odd");
  EXPECT_EQ(report.samples(), 1024);
  EXPECT_NEAR(report.time_s(), 0.92, 1e-9);
  EXPECT_GT(report.draws().at("mass_scale"), 1.04);
  ASSERT_FALSE(report.moments().empty());
  EXPECT_NEAR(report.moments().rbegin()->time_s(), 0.9, 1e-9);
}

TEST_F(TrainTest, RefusesToOverwriteOrToResumeSomethingElse) {
  const Words small = Set({"budget.samples=2048"});
  Train(kCartpole, "run", small);
  const std::string before =
      Contents(temp_ / "run/summary.json") + Contents(temp_ / "run/experiment.yaml");
  EXPECT_THAT(Refusal(kCartpole, "run"), HasSubstr("add --resume"));
  EXPECT_THAT(Refusal(kCartpole, "run", {"--resume", "--set", "ppo.gamma=0.9"}),
              HasSubstr("ppo.gamma was 0.97 and is now 0.9"));
  EXPECT_THAT(Refusal(kCartpole, "run", {"--resume", "--set", "budget.samples=1"}),
              HasSubstr("already used 2,048"));
  EXPECT_EQ(Contents(temp_ / "run/summary.json") + Contents(temp_ / "run/experiment.yaml"), before);
  EXPECT_THAT(Refusal(kGo2Walk, "other", {"--warm-start", temp_ / "run"}),
              HasSubstr("actor reads gravity, base_ang_vel, joint_pos, joint_vel;"));
  EXPECT_THAT(Refusal(kCartpole, "other",
                      Words{"--warm-start", temp_ / "run"} + Set({"network.actor=[16]"})),
              HasSubstr("actor.0.weight [32, 8]"));
  EXPECT_THAT(Refusal(kCartpole, "other", Set({"teacher.latent=2", "network.recurrent=gru"})),
              HasSubstr("teacher.latent: needs `teacher.samples`"));
  EXPECT_THAT(Refusal(kCartpole, "other", Set({"distillation.samples=2"})),
              HasSubstr("distillation.samples: needs `teacher.samples`"));
  EXPECT_THAT(Program({"landfall-learner", "--listen", "127.0.0.1:0", "--data-dir", temp_ / "run",
                       "--json"})
                  .Result<proto::ErrorReport>(2)
                  .error(),
              HasSubstr("is a run"));
  temp_.Write("notes/list.txt", "");
  EXPECT_THAT(Refusal(kCartpole, "notes"), HasSubstr("holds other files"));
}

}  // namespace
}  // namespace landfall
