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
  const Words names = absl::StrSplit(CurveRows("parts").front(), ',');
  const Words last = absl::StrSplit(CurveRows("parts").back(), ',');
  EXPECT_NEAR(std::stod(last.at(std::ranges::find(names, "range/latency_ms/high") - names.begin())),
              late, 1e-4);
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
  EXPECT_THAT(
      Scrape(learner),
      HasSubstr(R"(landfall_run_reward_per_second{name="cartpole",run="local",term="alive"})"));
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
  temp_.Write("notes/list.txt", "");
  EXPECT_THAT(Refusal(kCartpole, "notes"), HasSubstr("holds other files"));
}

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
  for (const Words& command : std::vector<Words>{{"landfall"},
                                                 {"landfall", "check"},
                                                 {"landfall", "train"},
                                                 {"landfall", "eval"},
                                                 {"landfall", "submit"},
                                                 {"landfall", "fetch"},
                                                 {"landfall-learner"},
                                                 {"landfall-worker"}}) {
    Program help(command + Words{"--help"});
    EXPECT_EQ(help.Wait(), 0);
    EXPECT_THAT(help.output(), HasSubstr("Example:\n  landfall"));
  }
}

TEST(CommandLine, AShippedExperimentGoesByItsName) {
  const auto check = [](const std::string& name) {
    return Program({"landfall", "check", name, "--json"});
  };
  EXPECT_EQ(check("go2_walk_cluster").Result<proto::CheckReport>().envs(), 4096);
  EXPECT_THAT(check("go2_wakl").Result<proto::ErrorReport>(2).error(),
              HasSubstr("did you mean 'go2_walk'?"));
  EXPECT_THAT(check("go2_walk.yaml").Result<proto::ErrorReport>(2).error(),
              HasSubstr("for the shipped one, write 'go2_walk'"));
  const TempFolder temp;
  const std::string own = temp.Write("own.yaml", "extends: go2_walk");
  EXPECT_EQ(check(own).Result<proto::CheckReport>().joints_size(), 12);
  temp.Write("go2_walk", "extends: " + std::filesystem::absolute(kCartpole).string());
  EXPECT_EQ(check(own).Result<proto::CheckReport>().joints_size(), 1) << "a file of that name wins";
}

TEST(CommandLine, BashCompletesCommandsAndFlags) {
  Program shell({"/bin/bash", "-c", R"sh(source <("$0" completion bash)
      try() { COMP_WORDS=(landfall "$@") COMP_CWORD=$#; _landfall; echo "${COMPREPLY[@]}"; }
      try st; try train --w)sh",
                 SiblingProgram("landfall")});
  EXPECT_EQ(shell.Wait(), 0) << shell.errors();
  EXPECT_EQ(shell.output(), "status stop\n--warm-start --workers\n");
}

TEST(CommandLine, BadInputExitsWithTwoAndOneJsonValue) {
  const auto refusal = [](const Words& words) {
    return Program(Words{"landfall"} + words + Words{"--json"})
        .Result<proto::ErrorReport>(2)
        .error();
  };
  EXPECT_THAT(refusal({"trian"}), HasSubstr("did you mean 'train'?"));
  EXPECT_THAT(refusal({"eval", "run", "--episode", "5"}), HasSubstr("did you mean '--episodes'?"));
  EXPECT_THAT(refusal({"eval", "run", "--episodes", "0"}), HasSubstr("from 1 to 1000000"));
  EXPECT_THAT(refusal({"eval", "no-such-run"}), HasSubstr("is not a run"));
  EXPECT_THAT(refusal({"check", "no-such.yaml"}), HasSubstr("cannot read no-such.yaml"));
  EXPECT_THAT(refusal({"train", kGo2Walk}), HasSubstr("--out is required"));
  EXPECT_EQ(
      Program({"landfall", "check", kGo2Walk, "--json"}).Result<proto::CheckReport>().shards(), 8);
}

}  // namespace
}  // namespace landfall
