#include "absl/strings/str_split.h"
#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// The student feels no velocity, without which only a memory can balance the pole.
Words BlindCartpole() {
  return {"observations.actor={base_ang_vel: null, joint_vel: null}",
          "observations.critic={base_ang_vel: {}, joint_vel: {}}",
          "network={recurrent: gru, recurrent_width: 16}", "teacher.network=[32, 32]"};
}

// Four updates of each phase.
Words ShortPhases() {
  return BlindCartpole() +
         Words{"teacher.samples=4096", "distillation.samples=4096", "budget.samples=12288"};
}

double LastOfCurve(const std::string& file, const std::string& name) {
  const Words lines = absl::StrSplit(Contents(file), '\n', absl::SkipEmpty());
  const Words names = absl::StrSplit(lines.front(), ',');
  const Words values = absl::StrSplit(lines.back(), ',');
  return std::stod(values.at(std::ranges::find(names, name) - names.begin()));
}

class ImitationTest : public testing::Test {
 protected:
  proto::Summary Train(const std::string& run, const Words& settings, const Words& more = {}) {
    return Program(Words{"landfall", "train", kCartpole, "--out", temp_ / run, "--json"} +
                   Set(settings) + more)
        .Result<proto::Summary>();
  }

  double Success(const std::string& run, const std::string& checkpoint) {
    return Program({"landfall", "eval", temp_ / run, "--checkpoint", checkpoint, "--json"})
        .Result<proto::EvalReport>()
        .success_rate();
  }

  TempFolder temp_;
};

TEST_F(ImitationTest, ARecurrentStudentLearnsWhatItsTeacherKnows) {
  const Words settings =
      BlindCartpole() + Words{"teacher.samples=80000", "distillation.learning_rate=0.01"};
  EXPECT_EQ(Train("run", settings + Words{"budget.samples=81000"}).phase(), "distillation");
  EXPECT_LT(Success("run", "latest"), 0.2);
  Train("run", settings + Words{"budget.samples=220000"}, {"--resume"});
  EXPECT_GE(Success("run", "teacher"), 0.9);
  EXPECT_GE(Success("run", "latest"), 0.8);
  const Words against = {"--against", temp_ / "run", "--against-checkpoint", "teacher", "--json"};
  const proto::Comparison change = Program(Words{"landfall", "eval", temp_ / "run"} + against)
                                       .Result<proto::EvalReport>()
                                       .against();
  EXPECT_EQ(change.baseline_success_rate(), Success("run", "teacher"));
  EXPECT_EQ(change.success_rate(), Success("run", "latest"));
  EXPECT_NEAR((change.return_change_interval().low() + change.return_change_interval().high()) / 2,
              change.mean_return() - change.baseline_mean_return(), 1e-6);

  const Words command = {"landfall", "export", temp_ / "run", "--out", temp_ / "export", "--json"};
  Program refused(command + Words{"--checkpoint", "teacher"});
  EXPECT_NE(refused.Wait(), 0);
  EXPECT_THAT(refused.output(), HasSubstr("the teacher's"));
  EXPECT_EQ(Program(command).Wait(), 0);

  const Words reused = settings + Words{"teacher.samples=1", "budget.samples=2048"};
  Train("reused", reused, {"--warm-start", temp_ / "run"});
  EXPECT_GE(Success("reused", "teacher"), 0.9);
  Program moved(
      Words{"landfall", "train", kCartpole, "--out", temp_ / "moved", "--json", "--warm-start",
            temp_ / "run"} +
      Set(reused + Words{"observations.actor.joint_pos=null", "observations.critic.joint_pos={}"}));
  EXPECT_EQ(moved.Wait(), 2);
  EXPECT_THAT(moved.output(), HasSubstr("in the same order"));

  Train("tuned",
        settings + Words{"teacher.samples=0", "budget.samples=1", "ppo.learning_rate=1e-5"},
        {"--warm-start", temp_ / "run"});
  EXPECT_GE(Success("tuned", "latest"), 0.8);
}

TEST_F(ImitationTest, TheWeightsDependOnNeitherWorkersNorStopsInAnyPhase) {
  const proto::Summary plain = Train("plain", ShortPhases(), {"--threads", "1"});
  EXPECT_EQ(plain.phase(), "ppo");
  EXPECT_EQ(Train("workers", ShortPhases(), {"--workers", "3"}).weights_sha256(),
            plain.weights_sha256());

  Words phases;
  for (const int updates : {3, 4, 5, 8, 9}) {
    const Words budget = {"budget.samples=" + std::to_string(1024 * updates)};
    phases.push_back(Train("stopped", ShortPhases() + budget, {"--resume"}).phase());
  }
  EXPECT_THAT(phases,
              testing::ElementsAre("teacher", "teacher", "distillation", "distillation", "ppo"));
  EXPECT_EQ(Train("stopped", ShortPhases(), {"--resume"}).weights_sha256(), plain.weights_sha256());
  EXPECT_EQ(
      store::RunFolder(temp_ / "stopped").ReadCheckpoint("teacher").value().totals().samples(),
      4096);

  const Cluster cluster;
  const auto worker = cluster.StartWorker();
  EXPECT_EQ(cluster.AwaitEnd(cluster.Submit(kCartpole, ShortPhases())).weights_sha256(),
            plain.weights_sha256());
}

TEST_F(ImitationTest, NorDoThoseOfAStudentThatSeesOrThatEstimatesALatent) {
  const Words seeing = {
      "signals.depth={type: depth_camera, position_m: [0, -1, 1.4], looks: [0, 1, 0], width: 12, "
      "height: 10}",
      "sensors.depth={gaussian_m: 0.01, flicker: 0.05}", "observations.actor.depth={}",
      "randomizers.late={type: latency_ms, range: [0, 60], signals: depth}"};
  for (const auto& [name, more] : {std::pair("seeing", seeing), {"latent", {"teacher.latent=3"}}}) {
    const Words settings = ShortPhases() + more;
    const std::string stopped = std::string(name) + "_stopped";
    Train(stopped, settings + Words{"budget.samples=6144"}, {"--workers", "2"});
    EXPECT_EQ(Train(stopped, settings, {"--resume"}).weights_sha256(),
              Train(name, settings, {"--threads", "1"}).weights_sha256());
  }
  // This is how `refine` goes on with a student.
  const Words alone = {"teacher={latent: 3, samples: 0}", "distillation=null",
                       "budget.samples=2048"};
  EXPECT_EQ(Train("refined", ShortPhases() + alone, {"--warm-start", temp_ / "latent"}).samples(),
            2048);
}

TEST_F(ImitationTest, LogsOfATrainedPolicyTeachAnotherInAFractionOfItsSamples) {
  // The pole would fall during a soft start.
  Train("expert", {"budget.samples=61440", "robot.balances=true"});
  ASSERT_EQ(Program({"landfall", "export", temp_ / "expert", "--out", temp_ / "export"}).Wait(), 0);
  std::filesystem::create_directory(temp_ / "logs");
  for (const std::string seed : {"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"}) {
    Program({"landfall-drive", temp_ / "export", "--robot", "sim", "--option", "clock=lockstep",
             "--option", "seed=" + seed, "--length-s", "3", "--log",
             temp_ / ("logs/" + seed + ".csv")})
        .Wait();
  }
  const Words budget = {"budget.samples=4096", "ppo.epochs=20"};
  const Words shown = budget + Words{"demonstrations={cloning_samples: 4096}",
                                     "demonstrations.logs=" + temp_ / "logs"};
  Train("alone", budget);
  const std::string hash = Train("shown", shown).weights_sha256();
  EXPECT_GT(Success("shown", "latest"), Success("alone", "latest") + 0.3);

  const Cluster cluster;
  const auto worker = cluster.StartWorker();
  EXPECT_EQ(cluster.AwaitEnd(cluster.Submit(kCartpole, shown)).weights_sha256(), hash);

  // Without velocities, only a memory can tell what the expert will do.
  const auto error_of = [&](const std::string& run, const Words& network) {
    Train(run, shown +
                   Words{"observations.actor={base_ang_vel: null, joint_vel: null}",
                         "budget.samples=10240", "demonstrations.cloning_samples=10240"} +
                   network);
    return LastOfCurve(temp_ / (run + "/metrics.csv"), "imitation_error");
  };
  EXPECT_LT(error_of("remembering", {"network={recurrent: gru, recurrent_width: 16}"}),
            0.8 * error_of("forgetting", {}));
}

}  // namespace
}  // namespace landfall
