// The commands for logs, on what landfall-drive records of a simulated robot.
#include <nlohmann/json.hpp>
#include <numbers>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "policy/graph/pose.h"
#include "proto/identify.pb.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using proto::CompareReport;
using testing::HasSubstr;

class LogsTest : public testing::Test {
 protected:
  // An untrained policy, which keeps its feet as its actions are small, and fidgets.
  void Export(const Words& training = {}) {
    WriteRandomRun(*TaskOf(kGo2Walk, Words{"control.action_scale=0.1", "episode.length_s=5",
                                           "curriculum.stages=[{}]"} +
                                         training),
                   run_);
    ASSERT_EQ(Program({"landfall", "export", run_, "--out", temp_ / "export"}).Wait(), 0);
  }

  void Record(const Words& robot = {}, const Words& training = {}) {
    Export(training);
    Words command = {"landfall-drive", temp_ / "export", "--robot", "sim",   "--option",
                     "clock=lockstep", "--length-s",     "3",       "--log", log_};
    for (const std::string& setting : robot)
      command = command + Words{"--option", "set=" + setting};
    Program drive(command);
    ASSERT_EQ(drive.Wait(), 0) << drive.errors();
  }

  CompareReport Compare(const std::string& text, int status) {
    return Program({"landfall", "compare", run_, temp_.Write("changed.csv", text), "--json"})
        .Result<CompareReport>(status);
  }

  void ExpectWiringFault(const std::string& text, const std::string& words) {
    const CompareReport report = Compare(text, 1);
    ASSERT_GE(report.findings_size(), 1);
    EXPECT_THAT(report.findings(0).message(), HasSubstr(words));
    EXPECT_TRUE(report.findings(0).wiring_fault());
  }

  // With the columns that start with `prefix` multiplied.
  std::string Scaled(const std::string& prefix, double factor) {
    Words lines = absl::StrSplit(Contents(log_), '\n', absl::SkipEmpty());
    const Words names = absl::StrSplit(lines[1], ',');
    for (std::string& line : std::span(lines).subspan(2)) {
      Words cells = absl::StrSplit(line, ',');
      for (size_t i = 0; i < names.size(); ++i) {
        if (names[i].starts_with(prefix)) cells[i] = absl::StrCat(factor * std::stod(cells[i]));
      }
      line = absl::StrJoin(cells, ",");
    }
    return absl::StrJoin(lines, "\n");
  }

  TempFolder temp_;
  const std::string run_ = temp_ / "run";
  const std::string log_ = temp_ / "log.csv";
};

TEST_F(LogsTest, CompareRaisesNothingOnAHealthyLogAndCountsItsTrials) {
  Record();
  const CompareReport report = Compare(Contents(log_) + "# outcome: intervention\n", 0);
  EXPECT_TRUE(report.healthy()) << report.DebugString();
  EXPECT_EQ(report.recomputed_steps(), 150);
  EXPECT_NEAR(report.period_ms(), 20, 1e-6);
  EXPECT_EQ(report.real().interventions(), 1);
  EXPECT_EQ(report.predicted().trials(), 100);
  EXPECT_FALSE(Compare(Contents(log_) + "# dry run\n", 0).has_latency_ms());
}

TEST_F(LogsTest, CompareNamesSwappedLegs) {
  Record();
  ExpectWiringFault(absl::StrReplaceAll(Contents(log_), {{".FL_", ".FR_"}, {".FR_", ".FL_"}}),
                    "two legs are swapped: (FL_hip_joint");
}

TEST_F(LogsTest, CompareNamesAFlippedSign) {
  Record();
  ExpectWiringFault(Scaled("joint_pos.RL_hip", -1),
                    "the sign of RL_hip_joint is flipped, in joint_pos");
}

TEST_F(LogsTest, CompareNamesDegrees) {
  Record();
  ExpectWiringFault(Scaled("joint_pos.", 180 / std::numbers::pi), "in degrees");
}

TEST_F(LogsTest, CompareNamesTheOrderOfAQuaternion) {
  Record();
  ExpectWiringFault(
      absl::StrReplaceAll(
          Contents(log_),
          {{"quat.0", "quat.3"}, {"quat.1", "quat.0"}, {"quat.2", "quat.1"}, {"quat.3", "quat.2"}}),
      "x y z w order");
}

TEST_F(LogsTest, CompareNamesAQuaternionThatTurnsTheOtherWay) {
  Record();
  // With w negated, it is the inverse turn.
  ExpectWiringFault(Scaled("base_quat.0", -1), "turns the world to the base");
}

TEST_F(LogsTest, CompareNamesAGyroInTheWorldsFrame) {
  Record();
  Words lines = absl::StrSplit(Contents(log_), '\n', absl::SkipEmpty());
  const Words names = absl::StrSplit(lines[1], ',');
  const auto gyro = std::ranges::find(names, "base_ang_vel.0") - names.begin();
  const auto turn = std::ranges::find(names, "base_quat.0") - names.begin();
  for (std::string& line : std::span(lines).subspan(2)) {
    Words cells = absl::StrSplit(line, ',');
    const auto at = [&cells](ptrdiff_t column) { return std::stof(cells[column]); };
    const policy::Vector in_world =
        policy::Rotated({at(turn), at(turn + 1), at(turn + 2), at(turn + 3)},
                        {at(gyro), at(gyro + 1), at(gyro + 2)});
    for (int axis = 0; axis < 3; ++axis) cells[gyro + axis] = absl::StrCat(in_world[axis]);
    line = absl::StrJoin(cells, ",");
  }
  ExpectWiringFault(absl::StrJoin(lines, "\n"), "the gyro is in the world's frame");

  // In a driver, the soft start finds it before the policy runs.
  Program drive({"landfall-drive", temp_ / "export", "--robot", "miswired", "--allow-unverified",
                 "--option", "clock=lockstep", "--option", "fault=world_gyro", "--log", log_});
  EXPECT_EQ(drive.Wait(), 1);
  EXPECT_THAT(drive.errors(), HasSubstr("world's frame"));
}

// The robot then acts on the mistake, if the safety layer lets it start at all.
TEST_F(LogsTest, CompareNamesAMistakeInsideTheDriver) {
  Export();
  for (const auto& [fault, words] : {std::pair{"degrees", "in degrees"},
                                     {"quaternion", "x y z w order"},
                                     {"legs", "two legs are swapped: (FL_hip_joint"},
                                     {"sign", "the sign of RL_hip_joint is flipped"}}) {
    SCOPED_TRACE(fault);
    const std::string log = temp_ / absl::StrCat(fault, ".csv");
    Program({"landfall-drive", temp_ / "export", "--robot", "miswired", "--allow-unverified",
             "--option", "clock=lockstep", "--option", absl::StrCat("fault=", fault), "--length-s",
             "3", "--log", log})
        .Wait();
    ExpectWiringFault(Contents(log), words);
  }
}

TEST_F(LogsTest, CompareIsNotSureOfASwapWhileTheTargetsHoldStill) {
  Record({}, {"control.action_scale=0.001"});
  // A front and a hind thigh differ by 0.2 rad, and nothing else tells them apart.
  const CompareReport report =
      Compare(absl::StrReplaceAll(Contents(log_), {{"joint_pos.FR_thigh", "joint_pos.RL_thigh"},
                                                   {"joint_pos.RL_thigh", "joint_pos.FR_thigh"},
                                                   {"target.FR_thigh", "target.RL_thigh"},
                                                   {"target.RL_thigh", "target.FR_thigh"}}),
              1);
  EXPECT_THAT(report.DebugString(), HasSubstr("the targets hold still"));
}

TEST_F(LogsTest, CompareNamesAWrongRate) {
  Record();
  ExpectWiringFault(Scaled("time_s", 2), "ran at 25 Hz");
}

TEST_F(LogsTest, RefineRefusesAWiringFault) {
  Record();
  Program refine({"landfall", "refine", run_,
                  temp_.Write("bad.csv", Scaled("joint_pos.RL_hip", -1)), "--out",
                  temp_ / "next.yaml"});
  EXPECT_EQ(refine.Wait(), 1);
  EXPECT_THAT(refine.errors(), HasSubstr("fix the wiring first"));
}

TEST_F(LogsTest, ALateRobotIsAGapAndRefineMovesTheRangeToIt) {
  Record({"randomizers.latency_ms.range=32"});
  const CompareReport report = Compare(Contents(log_), 1);
  EXPECT_NEAR(report.latency_ms(), 32, 3);
  ASSERT_GE(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).widen(), "latency_ms");

  ASSERT_EQ(Program({"landfall", "refine", run_, log_, "--out", temp_ / "next/walk.yaml"}).Wait(),
            0);
  const auto next = TaskOf(temp_ / "next/walk.yaml");
  ASSERT_EQ(next->randomizers[2].name, "fitted_latency_ms");
  EXPECT_THAT(next->Stage(0).ranges(2).low(), testing::AllOf(testing::Gt(20), testing::Lt(32)));
  EXPECT_THAT(next->Stage(0).ranges(2).high(), testing::AllOf(testing::Gt(32), testing::Lt(44)));
  EXPECT_THAT(Contents(temp_ / "next/walk.yaml"), HasSubstr("warm_start: ../run"));
}

TEST_F(LogsTest, CompareFlagsAFloorThatIsFarMoreSlipperyThanAnyInTraining) {
  Record({"randomizers.friction.range=0.13"}, {"randomizers.friction.range=[0.3, 1.3]",
                                               "control.action_scale=0.15", "terminations=null"});
  const CompareReport report = Compare(Contents(log_), 1);
  ASSERT_GE(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).widen(), "friction") << report.DebugString();
}

TEST_F(LogsTest, RefineTriesTheWholeMassThoughAnOverlayHasTheLegs) {
  Record({"randomizers.trunk={type: mass_scale, bodies: base, range: 1.8}"},
         {"randomizers.mass_scale=null"});
  const std::string overlay = temp_.Write("fit.yaml",
                                          "randomizers: {legs: {type: mass_scale, bodies: "
                                          "'*_calf', range: [0.9, 1.1], distribution: normal}}");
  const auto report = Program({"landfall", "refine", run_, log_, "--overlay", overlay, "--out",
                               temp_ / "next.yaml", "--json"})
                          .Result<proto::RefineReport>();
  const auto mass = std::ranges::find(report.parameters(), "mass_scale", &proto::Estimate::name);
  ASSERT_NE(mass, report.parameters().end());
  EXPECT_GT(mass->value(), 1.15);
}

TEST_F(LogsTest, AnExcitationPlayedInBulletGivesBackTheRig) {
  constexpr const char* kRig = "tests/data/arm_rig.yaml";
  constexpr const char* kHidden =
      "set=randomizers={mass_scale: {range: 0.7}, joint_damping: {range: 0.4}, "
      "latency_ms: {range: 25}}";
  ASSERT_EQ(Program({"landfall", "excite", kRig, "--out", temp_ / "moves.csv", "--set",
                     "rig.excitation.length_s=3"})
                .Wait(),
            0);
  Program drive({"landfall-drive", temp_ / "moves.csv", "--log", log_, "--robot", "sim", "--option",
                 "clock=lockstep", "--option", "engine=bullet", "--option",
                 absl::StrCat("experiment=", kRig), "--option", kHidden});
  ASSERT_EQ(drive.Wait(), 0) << drive.errors();
  const auto report =
      Program({"landfall", "identify", kRig, log_, "--out", temp_ / "fit.yaml", "--json"})
          .Result<proto::IdentifyReport>();
  ASSERT_EQ(report.parameters_size(), 4);
  EXPECT_NEAR(report.parameters(0).value(), 0.7, 0.01);
  EXPECT_NEAR(report.parameters(1).value(), 0.4, 0.01);
  EXPECT_NEAR(report.parameters(2).value(), 25, 0.5);
}

TEST_F(LogsTest, AWarmStartIsTheSameInTheServiceThoughTheCriticReadsMore) {
  const Words brief = Set({"budget.samples=1", "device=cpu"});
  const auto parent = Program(Words{"landfall", "train", kCartpole, "--json", "--out", run_} +
                              brief + Set({"seed=7"}))
                          .Result<proto::Summary>();
  const Words wider = brief + Set({"observations.critic.extra={type: expression, value: time}"});
  const Words warm = wider + Set({"warm_start=" + run_});
  const auto hash = [](const Words& command) {
    return Program(command).Result<proto::Summary>().weights_sha256();
  };
  const std::string local =
      hash(Words{"landfall", "train", kCartpole, "--json", "--out", temp_ / "warm"} + warm);
  EXPECT_NE(hash(Words{"landfall", "train", kCartpole, "--json", "--out", temp_ / "cold"} + wider),
            local);
  Cluster cluster;
  const auto worker = cluster.StartWorker();
  const auto queued = Program(cluster.Command(Words{"submit", kCartpole, "--wait"} + warm))
                          .Result<proto::Summary>();
  EXPECT_EQ(queued.weights_sha256(), local);
  EXPECT_EQ(queued.warm_start_sha256(), parent.weights_sha256());
  EXPECT_THAT(Contents(temp_ / "warm/summary.json"), HasSubstr(parent.weights_sha256()));
}

}  // namespace
}  // namespace landfall
