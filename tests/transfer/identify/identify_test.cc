#include "transfer/identify/identify.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/csv/reader.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"
#include "tests/transfer/identify/arm_log.h"
#include "transfer/identify/excite.h"
#include "transfer/identify/signals.h"

namespace landfall::transfer {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* kRealLogs = "../shared/data/real_logs/";

class IdentifyTest : public testing::Test {
 protected:
  proto::IdentifyReport Fit(IdentifyOptions options, int threads = 2) {
    options.overlay = overlay_;
    const auto report = Identify(options, {threads});
    EXPECT_THAT(report, IsOk()) << report.status();
    return report.value_or(proto::IdentifyReport());
  }

  TempFolder temp_;
  const std::string overlay_ = temp_ / "fit.yaml";
};

TEST_F(IdentifyTest, FindsWhatAnEquationWasGivenAndSaysWhatItCannotTell) {
  const IdentifyOptions options{kArmRig, {}, {temp_.Write("arm.csv", LogOfArm())}};
  const proto::IdentifyReport report = Fit(options);
  ASSERT_EQ(report.parameters_size(), 4);
  EXPECT_NEAR(report.parameters(0).value(), 1.3, 0.01);
  EXPECT_NEAR(report.parameters(1).value(), 0.2, 0.01);
  EXPECT_NEAR(report.parameters(2).value(), 17, 1);
  EXPECT_NEAR(report.derived(0).standard_deviation(),
              1000 * report.parameters(0).standard_deviation(), 1e-3);
  EXPECT_THAT(report.warnings(), Contains(testing::EndsWith("prior ranges: torque_limit_scale")));
  EXPECT_GT(report.validation().rmse_before(), 0.05);
  EXPECT_LT(report.validation().rmse_after(), 0.002);
  ASSERT_EQ(report.validation().joints_size(), 1);
  EXPECT_EQ(report.validation().joints(0).name(), "elbow_joint");
  EXPECT_GT(report.validation().joints(0).rmse_before(), 0.05);
  EXPECT_LT(report.validation().joints(0).rmse_after(), 0.002);
  EXPECT_EQ(Fit(options, 1).SerializeAsString(), report.SerializeAsString());

  // In an experiment, the fit takes the place of a guess in every stage.
  const auto task = TaskOf(temp_.Write(
      "next.yaml",
      absl::StrCat("extends: [", std::filesystem::absolute(kArmRig).string(),
                   ", fit.yaml]\ncurriculum: {stages: [{}, {ranges: {latency_ms: 50}}]}")));
  ASSERT_EQ(task->randomizers.size(), 4);
  const proto::Conditions last = task->Stage(1);
  EXPECT_NEAR(last.ranges(2).low(), 17 * 0.9, 1);
  EXPECT_NEAR(last.ranges(2).high(), 17 * 1.1, 1);
  EXPECT_EQ(last.ranges(3).high(), 2);
}

TEST_F(IdentifyTest, TellsDryFrictionFromDamping) {
  const Words settings = {"randomizers.torque_limit_scale=null",
                          "randomizers.joint_friction_nm={range: [0, 1], nominal: 0.05}"};
  const proto::IdentifyReport report =
      Fit({kArmRig, settings, {temp_.Write("arm.csv", LogOfArm({.friction_nm = 0.3}))}});
  ASSERT_EQ(report.parameters_size(), 4);
  EXPECT_NEAR(report.parameters(1).value(), 0.2, 0.03);
  EXPECT_NEAR(report.parameters(3).value(), 0.3, 0.03);
}

TEST_F(IdentifyTest, AnActuatorNetworkLearnsWhatTheModelLacks) {
  for (const bool has_torque : {false, true}) {
    const std::string log =
        temp_.Write("arm.csv", LogOfArm({.knee_nm = 2, .has_torque = has_torque}));
    const Words settings = {"randomizers.torque_limit_scale=null",
                            "randomizers.mass_scale.range=1.3", "rig.starts=1"};
    const proto::Validation errors =
        Fit({kArmRig, settings, {log}, {}, {}, /*with_network=*/true}).validation();
    EXPECT_LT(errors.rmse_with_network(), 0.4 * errors.rmse_after()) << has_torque;
    // As a worker would load it, the overlay gives the same.
    const std::string rig = temp_.Write(
        "next.yaml",
        absl::StrCat("extends: [", std::filesystem::absolute(kArmRig).string(), ", fit.yaml]"));
    EXPECT_NEAR(Identify({rig, {settings[0], settings[2]}, {log}, {}, temp_ / "again.yaml"}, {2})
                    ->validation()
                    .rmse_before(),
                errors.rmse_with_network(), 1e-3);
  }
}

TEST_F(IdentifyTest, SaysWhenARangeOrAColumnIsWrong) {
  const std::string log = temp_.Write("arm.csv", LogOfArm());
  EXPECT_THAT(Fit({kArmRig, {"randomizers.latency_ms.range=[0, 8]"}, {log}}).warnings(),
              Contains(HasSubstr("latency_ms is at an end")));
  EXPECT_THAT(Fit({kArmRig, {"rig.columns.target={elbow_joint: 0}"}, {log}}).warnings(),
              Contains(HasSubstr("fails for 'elbow_joint'")));
}

TEST_F(IdentifyTest, RefusesAMistakeBeforeItFits) {
  const std::string log = temp_.Write("arm.csv", "time,goal_elbow,q1\n0,0,0\n0.01,0,0\n");
  EXPECT_THAT(Identify({kArmRig, {"rig.derived.mass_g=2 * mas_scale"}, {log}, {}, overlay_}, {}),
              FailsWith("did you mean 'mass_scale'"));
  EXPECT_THAT(Identify({kArmRig, {}, {log}, {}, overlay_}, {}), FailsWith("0 windows"));
  EXPECT_THAT(Identify({kArmRig, {}, {log}, {}, log}, {}), FailsWith("did not write it"));
}

TEST_F(IdentifyTest, TheRealPendulumComesOutAsPublishedUnlessItsLogCannotTell) {
  const std::string logs = absl::StrCat(kRealLogs, "dfki_double_pendulum/trajectory_");
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << "there is no " << kRealLogs;
  const proto::IdentifyReport rich =
      Fit({"configs/rigs/double_pendulum.yaml", {}, {logs + "02.csv"}});
  ASSERT_EQ(rich.derived_size(), 2);
  EXPECT_NEAR(rich.derived(0).value() / 0.1812, 1, 0.08);
  EXPECT_NEAR(rich.derived(1).value() / 0.2411, 1, 0.08);
  EXPECT_TRUE(rich.derived(0).determined() && rich.derived(1).determined());
  const proto::IdentifyReport poor =
      Fit({"configs/rigs/double_pendulum.yaml", {}, {logs + "00.csv"}});
  EXPECT_FALSE(rich.failed() || poor.failed());
  EXPECT_THAT(poor.warnings(), Contains(HasSubstr("m2_r2 is poorly determined")));
  EXPECT_THAT(poor.warnings(), Contains(HasSubstr("m1_r1_plus_m2_l1 is poorly determined")));
}

TEST_F(IdentifyTest, TheRealGo2IsPredictedOpenLoop) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << "there is no " << kRealLogs;
  const proto::Validation errors = Fit({"configs/rigs/go2_in_air.yaml",
                                        {"rig.starts=1"},
                                        {absl::StrCat(kRealLogs, "iit_go2_in_air/traj_0.csv")}})
                                       .validation();
  EXPECT_TRUE(std::filesystem::exists(overlay_));
  EXPECT_GT(errors.window_s(), 9.3);
  EXPECT_LT(errors.rmse_after(), 0.013);
  EXPECT_LT(errors.worst_joint_rmse_after(), 0.022);
}

TEST(TestSignal, KeepsItsBoundsAndEndsAtRest) {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const SignalBounds bounds{random.Uniform(0.1, 1), random.Uniform(0.5, 5), random.Uniform(2, 50),
                              0.3, random.Uniform(1, 8)};
    const std::vector<double> values =
        TestSignal(kSignalKinds[trial % 3], bounds, 1000, 0.01, random.Fork(trial));
    EXPECT_EQ(std::abs(values.front()) + std::abs(values.back()), 0);
    EXPECT_GT(std::ranges::max(values), 0.02);
    for (size_t i = 1; i < values.size(); ++i) {
      ASSERT_LE(std::abs(values[i]), bounds.amplitude + 1e-9);
      ASSERT_LE(std::abs(values[i] - values[i - 1]), 0.01 * bounds.speed + 1e-9);
    }
  }
}

TEST(Excite, ShrinksTheMotionToMissAWallAndToSpareTheMotor) {
  const TempFolder temp;
  const auto largest = [&](Words settings) {
    settings.emplace_back("rig.excitation={amplitude: 1.5, length_s: 5}");
    const auto report = Excite({kArmRig, settings, "chirp", temp / "moves.csv"});
    EXPECT_THAT(report, IsOk()) << report.status();
    csv::Reader reader(temp / "moves.csv");
    reader.FindHeader([](auto cells) { return cells[1] == "elbow_joint"; });
    double most = 0;
    while (reader.NextRow()) most = std::max(most, std::abs(reader.Number(1)));
    return most;
  };
  EXPECT_GT(largest({}), 0.6);
  // The hand, 5 cm in radius and 0.5 m out, would touch it at 0.3 rad. Gravity takes a fifth off.
  EXPECT_THAT(
      largest({"scene.objects=[{name: wall, size_m: [0.1, 1, 2], position_m: [0.25, 0, 1]}]"}),
      testing::AllOf(testing::Gt(0.1), testing::Lt(0.4)));
  EXPECT_LT(largest({"robot.torque_limit=2"}), 0.45);
  EXPECT_THAT(Excite({kGo2Walk, {}, "all", temp / "moves.csv"}), FailsWith("held: true"));
}

// The Panda's rig has a short timestep, and servos that remember what came before the first row.
TEST(Excite, AnArmThatIsHardlyAskedToMoveStaysAtRest) {
  const TempFolder temp;
  const auto report = Excite({"configs/rigs/panda.yaml",
                              {"rig.excitation={amplitude: 0.001, length_s: 2}"},
                              "steps",
                              temp / "moves.csv"});
  ASSERT_THAT(report, IsOk()) << report.status();
  for (const auto& joint : report->joints()) EXPECT_LT(joint.speed(), 0.02) << joint.name();
  EXPECT_THAT(report->warnings(), testing::IsEmpty());
}

}  // namespace
}  // namespace landfall::transfer
