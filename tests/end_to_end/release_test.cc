#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/base/child_process.h"
#include "proto/transfer.pb.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ReleaseTest : public testing::Test {
 protected:
  void Export(const std::string& config) {
    WriteRandomRun(*TaskOf(config), run_);
    ASSERT_EQ(Program({"landfall", "export", run_, "--out", export_}).Wait(), 0);
  }

  [[nodiscard]] Words DriveCommand(const std::string& source, const Words& flags) const {
    return Words{"landfall-drive", source, "--log", temp_ / "log.csv", "--json"} + flags;
  }

  json Drive(const std::string& source, const Words& flags, int status = 0) {
    Program drive(DriveCommand(source, flags));
    EXPECT_EQ(drive.Wait(), status) << drive.errors();
    return json::parse(drive.output());
  }

  // From the log's last row in this state.
  double Logged(const std::string& column, const std::string& state) {
    const Words lines = absl::StrSplit(Contents(temp_ / "log.csv"), '\n');
    const Words names = absl::StrSplit(lines.at(1), ',');
    const auto row = std::find_if(lines.rbegin(), lines.rend(), [&](const std::string& line) {
      return absl::StrContains(line, "," + state + ",");
    });
    const Words cells = absl::StrSplit(row != lines.rend() ? *row : "", ',');
    return std::stod(cells.at(std::ranges::find(names, column) - names.begin()));
  }

  TempFolder temp_;
  const std::string run_ = temp_ / "run";
  const std::string export_ = temp_ / "export";
  const Words sim_ = {"--robot", "sim", "--option", "clock=lockstep"};
};

TEST_F(ReleaseTest, TheFleetEvaluatesAsLocalThreadsDoThoughAWorkerDies) {
  WriteRandomRun(*TaskOf(kGo2Walk, {"episode.length_s=1"}), run_);
  Cluster cluster;
  const auto doomed = cluster.StartWorker(/*sample_us=*/40'000);
  cluster.AwaitWorkers(1);
  const Words eval = {"eval", run_, "--episodes", "30", "--episodes-per-draw", "3"};
  Program first(cluster.Command(eval));
  ASSERT_TRUE(
      Eventually([&] { return cluster.client().ListWorkers()->workers(0).open_units() > 0; }));
  doomed->process().Signal(SIGKILL);
  const auto worker = cluster.StartWorker();
  Program second(cluster.Command(eval + Words{"--engine", "bullet"}));

  for (const auto& [fleet, engine] : {std::pair(&first, "mujoco"), std::pair(&second, "bullet")}) {
    Program local(Words{"landfall"} + eval + Words{"--engine", engine, "--json"});
    ASSERT_EQ(local.Wait(), 0);
    ASSERT_EQ(fleet->Wait(), 0) << fleet->errors();
    EXPECT_EQ(fleet->output(), local.output());
  }
}

TEST_F(ReleaseTest, TheLearnerRefusesAnEvaluationThatCannotRun) {
  const Cluster cluster;
  proto::EvaluateRequest request;
  *request.mutable_bundle() = TaskOf(kCartpole)->bundle;
  *request.mutable_version() = RandomVersion(*TaskOf(kGo2Walk));
  const auto ask = [&] { return cluster.client().Evaluate(request, [](const auto& /*reply*/) {}); };
  EXPECT_THAT(ask(), FailsWith("1 to 10000 episodes"));
  request.mutable_episodes()->set_episodes(1);
  EXPECT_THAT(ask(), FailsWith("another controller"));
}

TEST_F(ReleaseTest, PlayShowsTheEpisodeThatEvalFoundWorst) {
  WriteRandomRun(*TaskOf(kCartpole), run_);
  const json eval = [&] {
    Program program({"landfall", "eval", run_, "--episodes", "20", "--against", run_, "--json"});
    program.Wait();
    return json::parse(program.output());
  }();
  EXPECT_EQ(eval["against"]["baseline_mean_return"], eval["mean_return"]);
  const auto play = Program({"landfall", "play", run_, "--out", temp_ / "a.gif", "--worst",
                             "--episodes", "20", "--width", "64", "--json"})
                        .Result<proto::PlayReport>();
  EXPECT_EQ(play.episode(), eval["worst_episode"]);
  EXPECT_EQ(play.failure(), "terminations.tilt");
}

TEST_F(ReleaseTest, DriveStartsSoftlyRunsAndDampsInEitherEngine) {
  Export(kGo2Walk);
  for (const char* engine : {"engine=mujoco", "engine=bullet"}) {
    const json result = Drive(
        export_, sim_ + Words{"--option", engine, "--length-s", "0.1", "--command", "0.5,0,0"});
    EXPECT_EQ(result["ending"], "finished");
    EXPECT_NEAR(result["steps"].get<double>(), 2 + 150 + 5 + 100 + 300 + 139 + 50, 2);
    EXPECT_EQ(Logged("command.0", "running"), 0.5);
    EXPECT_NEAR(Logged("joint_pos.FL_calf_joint", "starting"), -1.7, 0.25);
    EXPECT_EQ(Logged("kp.FL_calf_joint", "stopped"), 0);
  }
}

TEST_F(ReleaseTest, ADryRunLeavesTheMotorsOff) {
  Export(kGo2Walk);
  Drive(export_, sim_ + Words{"--dry-run", "--length-s", "0.1"});
  EXPECT_LT(Logged("joint_pos.FL_calf_joint", "running"), -2.4);
}

// That driver ends the process if it is ever given a command.
TEST_F(ReleaseTest, ABadFirstReadingLeavesTheMotorsOff) {
  Export(kGo2Walk);
  const json result = Drive(export_,
                            {"--robot", "miswired", "--allow-unverified", "--option",
                             "clock=lockstep", "--option", "fault=degrees"},
                            1);
  EXPECT_EQ(result["ending"], "position");
  EXPECT_EQ(result["steps"], 1);
}

TEST_F(ReleaseTest, DriveFailsWhenARuleStopsTheRobotAndRefusesAnotherRobot) {
  Export(kGo2Walk);
  EXPECT_EQ(Drive(export_,
                  sim_ + Words{"--option", "set=randomizers.push_m_s={range: 8, interval_s: 0.3}"},
                  1)["ending"],
            "tilt");
  EXPECT_THAT(Drive(export_, sim_ + Words{"--option", "experiment=ur5e_reach"}, 2)["error"],
              HasSubstr("'shoulder_pan_joint' is not one of the policy's"));
  EXPECT_THAT(Drive(export_, sim_ + Words{"--command", "1"}, 2)["error"],
              HasSubstr("takes 3 values"));
  EXPECT_THAT(Drive(export_, {"--robot", "go2"}, 2)["error"], HasSubstr("sim"));
}

TEST_F(ReleaseTest, DrivePlaysATrajectoryOnAnArm) {
  const std::string moves = temp_.Write("moves.csv", "time_s,elbow_joint\n0,1.2\n1,1.5\n2,1.5\n");
  EXPECT_EQ(Drive(moves, sim_ + Words{"--option", "experiment=ur5e_reach"})["ending"], "finished");
  EXPECT_NEAR(Logged("joint_pos.elbow_joint", "starting"), 1.2, 0.01);
  EXPECT_NEAR(Logged("joint_pos.elbow_joint", "stopped"), 1.5, 0.01);
}

TEST_F(ReleaseTest, CtrlCStopsARobotThatRunsInRealTime) {
  const std::string moves = temp_.Write("moves.csv", "time_s,slider\n0,0\n1000,1\n");
  const std::string driver = SiblingProgram("../lib/landfall/drivers/example.so");
  // A busy machine may make a step late, which is a stop too.
  Program drive(DriveCommand(moves, {"--robot", driver, "--soft-start-s", "0"}));
  ASSERT_TRUE(Eventually([&] {
    return std::filesystem::exists(temp_ / "log.csv") &&
           absl::StrContains(Contents(temp_ / "log.csv"), "running");
  }));
  drive.process().Signal(SIGINT);
  EXPECT_THAT(drive.Wait(), testing::AnyOf(0, 1));
  const json result = json::parse(drive.output());
  EXPECT_THAT(result["ending"].get<std::string>(), testing::AnyOf("interrupted", "late_step"));
  EXPECT_GE(result["steps"], 50);
  EXPECT_GT(result["period_ms"]["median"], 15);
}

}  // namespace
}  // namespace landfall
