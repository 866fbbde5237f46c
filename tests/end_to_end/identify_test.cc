// From excite through landfall-drive to identify, on rigs.
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "proto/identify.pb.h"
#include "tests/support/programs.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// The log of the rig's excitation, on a simulated robot that differs from it by `hidden`.
std::string Record(const TempFolder& temp, const std::string& rig, const Words& hidden) {
  Program excite({"landfall", "excite", rig, "--out", temp / "moves.csv", "--set",
                  "rig.excitation.length_s=3"});
  EXPECT_EQ(excite.Wait(), 0) << excite.errors();
  Words command = {
      "landfall-drive", temp / "moves.csv", "--log",    temp / "log.csv",   "--robot", "sim",
      "--option",       "clock=lockstep",   "--option", "experiment=" + rig};
  for (const std::string& setting : hidden) command = command + Words{"--option", "set=" + setting};
  Program drive(command);
  EXPECT_EQ(drive.Wait(), 0) << drive.errors();
  return temp / "log.csv";
}

TEST(Identify, FindsTheMassAndTheFrictionOfAShovedBox) {
  const std::string rig = "configs/rigs/panda_pushing.yaml";
  const TempFolder temp;
  Words logs;
  for (const double shove_s : {0.12, 0.25}) {
    std::string moves = "time_s,panda_joint1\n0,0\n";
    for (int shove = 0; shove < 3; ++shove) {
      const double start_s = 1.2 + 1.7 * shove;
      absl::StrAppend(&moves, start_s, ",", shove * 0.13 - (shove > 0 ? 0.06 : 0), "\n");
      for (const double later_s : {shove_s, 0.6})
        absl::StrAppend(&moves, start_s + later_s, ",", 0.13 * (shove + 1), "\n");
    }
    logs.push_back(temp / absl::StrCat(logs.size(), ".csv"));
    ASSERT_EQ(
        Program({"landfall-drive", temp.Write("moves.csv", moves + "5.8,0.39\n"), "--log",
                 logs.back(), "--robot=sim", "--record=object_pose=7", "--option=clock=lockstep",
                 "--option=engine=bullet", "--option=experiment=" + rig,
                 ("--option=set=randomizers={box_mass_kg: {range: 0.9}, box_friction: {range: "
                  "0.35}, finger_friction: {range: 0.5}}")})
            .Wait(),
        0);
  }
  const Words command =
      Words{"landfall", "identify", rig, "--out", temp / "fit.yaml", "--json"} + logs;
  const auto report = Program(command).Result<proto::IdentifyReport>();
  EXPECT_NEAR(report.parameters(0).value(), 0.9, 0.15 * 0.9);
  EXPECT_NEAR(report.parameters(1).value(), 0.35, 0.15 * 0.35);
  EXPECT_LT(report.validation().objects(0).rmse_after(), 0.005);

  Program unnamed(command + Set({"rig.objects.0.pose=mocap"}));
  EXPECT_EQ(unnamed.Wait(), 2);
  EXPECT_THAT(unnamed.errors(), HasSubstr("no columns 'mocap.0'"));
}

TEST(Identify, AnyNameOfAJointSurvivesTheTrajectoryTheLogAndTheOverlay) {
  const Words names = {"=SUM(1,2)", "#a;b",   "say \"hi\"", "arm/wrist [deg]",
                       "{index}",   "time_s", "肩",         "肘",
                       "knee",      "Knee",   "knee (mm)"};
  std::string model = "<mujoco><worldbody>";
  for (size_t i = 0; i < names.size(); ++i)
    absl::StrAppendFormat(&model,
                          "<body pos='%d 0 1'><joint name='%s' range='-90 90' armature='0.05'/>"
                          "<geom size='0.05'/></body>",
                          i, names[i]);
  const TempFolder temp;
  temp.Write("robot.xml", model + "</worldbody></mujoco>");
  const std::string rig = temp.Write("rig.yaml", R"(
robot: {model: robot.xml, joints: "*", kp: 10, kd: 0.5, speed_limit: 6, torque_limit: 20}
physics: {timestep_ms: 5}
control: {rate_hz: 100}
randomizers: {joint_damping: {range: [0, 1], each: true}}
rig: {starts: 1, max_fit_s: 3}
)");
  const std::string log = Record(temp, rig, {"randomizers.joint_damping.range=0.3"});
  EXPECT_THAT(Contents(temp / "moves.csv"), HasSubstr(",\"target.=SUM(1,2)\","));

  const auto report =
      Program({"landfall", "identify", rig, log, "--out", temp / "fit.yaml", "--json"})
          .Result<proto::IdentifyReport>();
  ASSERT_EQ(report.parameters_size(), names.size());
  for (int i = 0; i < report.parameters_size(); ++i) {
    EXPECT_EQ(report.validation().joints(i).name(), names[i]);
    EXPECT_NEAR(report.parameters(i).value(), 0.3, 0.01) << names[i];
  }
  Program next({"landfall", "excite", temp.Write("next.yaml", "extends: [rig.yaml, fit.yaml]"),
                "--out", temp / "next.csv", "--set", "rig.excitation.length_s=2"});
  EXPECT_EQ(next.Wait(), 0) << next.errors();

  Program drive({"landfall-drive", temp.Write("far.csv", "time_s,肩\n0,9\n"), "--robot", "sim",
                 "--option", "experiment=" + rig, "--log", temp / "unused.csv", "--json"});
  EXPECT_EQ(drive.Wait(), 2);
  EXPECT_THAT(nlohmann::json::parse(drive.output())["error"].get<std::string>(),
              HasSubstr("肩 is '9'"));
}

TEST(Identify, ALinkageIsFittedFromItsMotorsAngleAlone) {
  const TempFolder temp;
  temp.Write("linkage.xml", Contents("tests/data/models/loop_open_at_reset/linkage.xml"));
  const std::string rig = temp.Write("rig.yaml", R"(
robot: {model: linkage.xml, kp: 20, kd: 0.5, default_pose: 0.3, speed_limit: 6}
physics: {timestep_ms: 2}
control: {rate_hz: 100}
randomizers: {mass_scale: {range: [0.5, 2]}, joint_damping: {range: [0, 1]}}
rig: {starts: 1, max_fit_s: 3}
)");
  const std::string log = Record(
      temp, rig, {"randomizers.mass_scale.range=1.3", "randomizers.joint_damping.range=0.2"});
  ASSERT_THAT(Contents(log), testing::Not(HasSubstr("pin1")));
  const auto report =
      Program({"landfall", "identify", rig, log, "--out", temp / "fit.yaml", "--json"})
          .Result<proto::IdentifyReport>();
  ASSERT_EQ(report.parameters_size(), 2);
  EXPECT_NEAR(report.parameters(0).value(), 1.3, 0.02);
  EXPECT_NEAR(report.parameters(1).value(), 0.2, 0.02);
}

TEST(Identify, AGo2WithOtherGainsFailsUntilTheyAreGiven) {
  const std::string rig = "configs/rigs/go2_in_air.yaml";
  const Words gains = {"robot.kp=25", "robot.kd=0.5"};
  const TempFolder temp;
  const std::string whole =
      Record(temp, rig,
             gains + Words{"randomizers={latency_ms: {range: 20}, actuator_gain_scale: null, "
                           "armature_scale: null, leg_mass_scale: null, joint_friction_nm: null, "
                           "joint_damping: null}"});
  const std::string log = temp.Write(
      "no_gains.csv", absl::StrReplaceAll(Contents(whole), {{",kp.", ",a."}, {",kd.", ",b."}}));
  const Words identify =
      Words{"landfall", "identify", rig, log, "--out", temp / "fit.yaml", "--json"} +
      Set({"rig={starts: 1, max_fit_s: 3}"});

  Program wrong(identify);
  const auto failed = wrong.Result<proto::IdentifyReport>(1);
  ASSERT_TRUE(failed.failed());
  EXPECT_THAT(failed.likely_causes(0), testing::StartsWith("wrong gains"));
  EXPECT_THAT(wrong.errors(), HasSubstr("no overlay was written"));
  EXPECT_FALSE(std::filesystem::exists(temp / "fit.yaml"));

  const auto fitted = Program(identify + Set(gains)).Result<proto::IdentifyReport>();
  EXPECT_NEAR(fitted.parameters(0).value(), 20, 1.5);
}

}  // namespace
}  // namespace landfall
