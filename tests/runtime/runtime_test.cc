#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_split.h"
#include "policy/file/policy_file.h"
#include "policy/graph/chain.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"
#include "transfer/export/export.h"

namespace landfall {
namespace {

using testing::HasSubstr;

class RuntimeTest : public testing::Test {
 protected:
  RuntimeTest() { options_.allow_unverified = 1; }

  void Export(const std::string& config, const Words& overrides = {}) {
    WriteRandomRun(*TaskOf(config, overrides), temp_ / "run");
    ASSERT_THAT(transfer::Export({.run = temp_ / "run"}, temp_ / "export"), IsOk());
  }

  LandfallRuntime* Open(const std::string& path) {
    return landfall_open(path.c_str(), &options_, error_.data(), error_.size());
  }

  std::string Refusal(const std::string& path) {
    LandfallRuntime* runtime = Open(path);
    landfall_close(runtime);
    return runtime == nullptr ? error_.data() : "";
  }

  // Where its tool is in the default pose.
  static std::vector<float> Ur5eGoal() {
    const auto task = TaskOf("configs/ur5e_reach.yaml");
    std::vector<float> pose;
    for (const policy::JointSpec& joint : task->actor.spec.joints)
      pose.push_back(joint.default_position);
    const auto [place, turn] = policy::Chain(task->actor.spec.tool, pose).tool();
    return {place[0], place[1], place[2], turn[0], turn[1], turn[2], turn[3]};
  }

  TempFolder temp_;
  LandfallOptions options_ = LANDFALL_DEFAULT_OPTIONS;
  std::array<char, 1000> error_{};
};

TEST_F(RuntimeTest, RefusesAFileThatIsCutOrAltered) {
  Export(kCartpole);
  const std::string whole = Contents(temp_ / "export/policy.landfall");
  EXPECT_EQ(Refusal(temp_ / "export"), "");
  std::string error;
  for (size_t at = 0; at < whole.size(); at += 7) {
    std::string altered = whole;
    altered[at] ^= 4;
    ASSERT_FALSE(policy::DecodeDeployment(altered, error)) << at;
    ASSERT_FALSE(policy::DecodeDeployment(whole.substr(0, at), error)) << at;
  }
  EXPECT_THAT(Refusal(temp_.Write("cut", whole.substr(0, 500))),
              HasSubstr("cut: the policy is damaged"));
  EXPECT_THAT(Refusal(temp_ / "run/policy.bin"), HasSubstr("landfall export"));

  // With a good checksum.
  policy::Deployment stale = policy::DecodeDeployment(whole, error).value_or(policy::Deployment());
  stale.policy.controller.joints.at(0).default_position += 0.001;
  EXPECT_THAT(Refusal(temp_.Write("stale", policy::EncodeDeployment(stale))),
              HasSubstr("does not reproduce the golden steps"));
}

TEST_F(RuntimeTest, BindsJointsByNameOrRefuses) {
  Export("configs/ur5e_reach.yaml");
  std::vector<const char*> names = {"wrist_3_joint",      "elbow_joint",   "wrist_1_joint",
                                    "shoulder_pan_joint", "wrist_2_joint", "shoulder_lift_joint",
                                    "elbow_joint"};
  options_.soft_start_s = 0;
  Bench own(Open(temp_ / "export"));
  options_.joint_names = names.data();
  options_.joint_count = 6;
  Bench mine(Open(temp_ / "export"));
  for (Bench* bench : {&own, &mine}) {
    bench->readings["command"] = Ur5eGoal();
    bench->PowerOn();
    EXPECT_EQ(bench->Step(4), LANDFALL_STATE_RUNNING) << landfall_stop_message(bench->runtime);
  }
  EXPECT_EQ(mine.commands[1].position, own.commands[2].position);
  EXPECT_EQ(mine.commands[0].kp, 500);

  options_.joint_count = 7;
  EXPECT_THAT(Refusal(temp_ / "export"), HasSubstr("'elbow_joint' is named twice"));
  options_.joint_count = 5;
  EXPECT_THAT(Refusal(temp_ / "export"),
              HasSubstr("'shoulder_lift_joint' is missing from the joints that were given"));
  names[0] = "wrist3";
  EXPECT_THAT(Refusal(temp_ / "export"),
              HasSubstr("'wrist3' is not one of the policy's: shoulder_pan_joint"));
}

TEST_F(RuntimeTest, ARobotThatBalancesStartsOnlyNearItsPoseAndEasesItsHeldJoints) {
  Export("configs/g1_walk.yaml");
  constexpr int kLeftKnee = 6;
  constexpr int kElbow = 18;
  Bench crouched(Open(temp_ / "export"));
  crouched.readings["joint_pos"][kLeftKnee] += 0.6;
  EXPECT_EQ(crouched.PowerOn(), LANDFALL_STATE_STOPPED);
  EXPECT_THAT(landfall_stop_message(crouched.runtime), HasSubstr("left_knee_joint is at 1.02"));

  Bench hanging(Open(temp_ / "export"));
  ASSERT_STREQ(landfall_joint(hanging.runtime, kElbow)->name, "left_elbow_joint");
  hanging.readings["joint_pos"][kElbow] = 1.5;
  ASSERT_EQ(hanging.PowerOn(), LANDFALL_STATE_RUNNING);
  hanging.Step(2);
  // Two steps of 20 ms at 1 rad/s.
  EXPECT_NEAR(hanging.commands[kElbow].position, 1.46, 1e-4);
}

TEST_F(RuntimeTest, AVerifiedPolicyKeepsItsSoftStart) {
  Export(kGo2Walk);
  std::string error;
  policy::Deployment deployment =
      policy::DecodeDeployment(Contents(temp_ / "export/policy.landfall"), error)
          .value_or(policy::Deployment());
  deployment.verdict = policy::kPassedVerdict;
  const std::string passed = temp_.Write("passed", policy::EncodeDeployment(deployment));
  options_.soft_start_s = 0;
  EXPECT_EQ(Bench(Open(passed)).PowerOn(), LANDFALL_STATE_RUNNING);
  options_.allow_unverified = 0;
  EXPECT_EQ(Bench(Open(passed)).PowerOn(), LANDFALL_STATE_STARTING);
}

TEST_F(RuntimeTest, ALogDoesNotTakeThePlaceOfAnotherKindOfFile) {
  Export(kCartpole);
  const std::string notes = temp_.Write("notes.yaml", "extends: go2_walk\n");
  options_.log_path = notes.c_str();
  EXPECT_THAT(Refusal(temp_ / "export"), HasSubstr("notes.yaml: that file is not a log"));
  EXPECT_EQ(Contents(notes), "extends: go2_walk\n");
}

TEST_F(RuntimeTest, ACorrectionReplacesTheActionForOneStepAndIsLogged) {
  Export(kGo2Walk);
  const std::string log = temp_ / "log.csv";
  options_.soft_start_s = 0;
  options_.log_path = log.c_str();
  {
    Bench bench(Open(temp_ / "export"));
    ASSERT_EQ(landfall_action_count(bench.runtime), 12);
    EXPECT_STREQ(landfall_action_name(bench.runtime, 1), landfall_joint(bench.runtime, 1)->name);
    std::vector<float> action(12, NAN);
    action[1] = INFINITY;
    EXPECT_EQ(landfall_correct(bench.runtime, action.data(), 12), -1);
    action[1] = 0.4;
    EXPECT_EQ(landfall_correct(bench.runtime, action.data(), 11), -1);
    // This one comes before the policy runs.
    EXPECT_EQ(landfall_correct(bench.runtime, action.data(), 12), 0);
    bench.PowerOn();
    ASSERT_EQ(bench.Follow(3), LANDFALL_STATE_RUNNING);
    const float corrected = landfall_joint(bench.runtime, 1)->default_position + 0.25F * 0.4F;
    landfall_correct(bench.runtime, action.data(), 12);
    bench.Follow(1);
    EXPECT_NEAR(bench.commands[1].position, corrected, 1e-6);
    bench.Follow(1);
    EXPECT_GT(std::abs(bench.commands[1].position - corrected), 1e-3);
  }
  const Words lines = absl::StrSplit(Contents(log), '\n', absl::SkipEmpty());
  EXPECT_THAT(lines[1], testing::EndsWith(",corrected"));
  for (size_t row = 2; row < lines.size(); ++row)
    EXPECT_THAT(lines[row], testing::EndsWith(row + 2 == lines.size() ? ",1" : ",0"));
}

TEST_F(RuntimeTest, StopsWhenMostOfALidarsRaysHaveNoReading) {
  Export("configs/rover_navigate.yaml");
  Bench bench(Open(temp_ / "export"));
  std::vector<float>& scan = bench.readings["scan"] = std::vector<float>(64, 2);
  bench.PowerOn();
  std::fill_n(scan.begin(), 32, 0);
  bench.Step();
  EXPECT_STREQ(landfall_stop_reason(bench.runtime), "");
  scan.back() = 0;
  bench.Step();
  EXPECT_STREQ(landfall_stop_reason(bench.runtime), "blind");
}

TEST_F(RuntimeTest, ComesToRestAtTheEndOfItsClip) {
  Export(kCartpole, {"motion={file: tests/data/cartpole_clip.npz, blend_s: 0}",
                     "control.action_scale=1e-6", "safety.soft_start_s=0"});
  Bench bench(Open(temp_ / "export"));
  bench.PowerOn();
  const double steps = 1 / landfall_control_period_s(bench.runtime);
  EXPECT_EQ(bench.Step(static_cast<int>(steps) - 1), LANDFALL_STATE_RUNNING)
      << landfall_stop_message(bench.runtime);
  bench.Step(4);
  EXPECT_STREQ(landfall_stop_message(bench.runtime), "the motion clip has ended");
}

TEST_F(RuntimeTest, TheToolMayNotLeaveTheWorkspace) {
  Export("configs/ur5e_reach.yaml", {"safety.workspace_high_m=[2, 2, 0.6]"});
  Bench bench(Open(temp_ / "export"));
  bench.readings["command"] = Ur5eGoal();
  EXPECT_EQ(bench.PowerOn(), LANDFALL_STATE_STARTING);
  float& elbow = bench.readings["joint_pos"][2];
  while (elbow > 0.8) {
    bench.Step();
    elbow -= 0.1;
  }
  EXPECT_THAT(landfall_stop_message(bench.runtime), HasSubstr("the tool is at z = 0.6"));
  // The soft start may lead it back, but no policy runs out there.
  landfall_reset(bench.runtime);
  bench.has_noise = true;
  EXPECT_EQ(bench.Step(20), LANDFALL_STATE_STARTING);
  bench.Step(100);
  EXPECT_THAT(bench.reason(), testing::AnyOf("workspace", "blocked"));
}

TEST_F(RuntimeTest, OpeningNeedsAPassAndTakesTheOptionsOfAnEarlierRelease) {
  Export(kCartpole);
  std::array<char, 500> error{};
  EXPECT_EQ(landfall_open((temp_ / "export").c_str(), nullptr, error.data(), error.size()),
            nullptr);
  EXPECT_THAT(error.data(), HasSubstr("verdict on this policy is 'not run'"));
  // What lies past a short struct is not the caller's.
  options_.size = offsetof(LandfallOptions, robot);
  EXPECT_THAT(Refusal(temp_ / "export"), HasSubstr("'not run'"));
  const Bench joints(landfall_open_joints(&kKnee, 1, 0.02, 0, &options_, nullptr, 0));

  options_ = LANDFALL_DEFAULT_OPTIONS;
  options_.dry_run = 1;
  Bench dry(Open(temp_ / "export"));
  EXPECT_EQ(dry.Step(200), LANDFALL_STATE_RUNNING);
  EXPECT_THAT(dry.commands[0], testing::FieldsAre(0, 0, 0, 0, 0, 0));
}

TEST_F(RuntimeTest, ALostJoystickBringsAWalkerToRest) {
  Export(kGo2Walk, {"control.action_scale=0.01"});
  Bench bench(Open(temp_ / "export"));
  ASSERT_EQ(bench.Follow(160), LANDFALL_STATE_RUNNING) << bench.reason();
  bench.readings.erase("command");
  bench.Follow(30);
  EXPECT_EQ(landfall_phase(bench.runtime), LANDFALL_PHASE_COMING_TO_REST);
  EXPECT_EQ(bench.commands[0].kp, 25);
  EXPECT_EQ(bench.Follow(600), LANDFALL_STATE_STOPPED);
  EXPECT_EQ(bench.reason(), "late_input");
}

TEST_F(RuntimeTest, TheSwayOfASoftStartKeepsItsSpeed) {
  Export(kGo2Walk);
  Bench bench(Open(temp_ / "export"));
  bench.PowerOn();
  double fastest = 0;
  for (std::vector<float> last = bench.readings["joint_pos"];
       bench.Follow(1) == LANDFALL_STATE_STARTING; last = bench.readings["joint_pos"]) {
    for (size_t i = 0; i < last.size(); ++i)
      fastest = std::max(fastest, std::abs(bench.commands[i].position - last[i]) / 0.02);
  }
  EXPECT_THAT(fastest, testing::AllOf(testing::Gt(0.5), testing::Le(1)));
}

TEST_F(RuntimeTest, StepsLogsAndStopsWithoutAllocating) {
  Export("configs/panda_lift.yaml");
  const std::string log = temp_.Write("log.csv", "# landfall log of yesterday");
  options_.log_path = log.c_str();
  {
    const int64_t at_first = Allocations();
    Bench bench(Open(temp_ / "export"));
    bench.readings["command"] = {0.5, 0, 0.2};
    const int64_t before = Allocations();
    ASSERT_GT(before, at_first + 100) << "the library's are not counted";
    // An arm that did not follow would be stopped as blocked.
    bench.Follow(99);
    EXPECT_EQ(bench.Step(), LANDFALL_STATE_RUNNING) << bench.reason();
    bench.time_s += 1;
    EXPECT_EQ(bench.Step(10), LANDFALL_STATE_STOPPED);
    EXPECT_EQ(Allocations(), before);
  }
  EXPECT_EQ(Contents(log + ".1"), "# landfall log of yesterday");
  const Words lines = absl::StrSplit(Contents(log), '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 2 + 110);
  EXPECT_THAT(lines[0], HasSubstr("weights_sha256 abc"));
  EXPECT_THAT(lines[1], testing::StartsWith(
                            "step,time_s,state,joint_pos.panda_joint1,joint_pos.panda_joint2,"));
  EXPECT_THAT(lines[2], testing::StartsWith("0,100,starting,0,0.2,"));
  EXPECT_EQ(std::ranges::count(lines.back(), ','), std::ranges::count(lines[1], ','));
}

TEST_F(RuntimeTest, ALogThatCannotKeepUpLosesRowsAndSaysSo) {
  const std::string log = temp_ / "log.csv";
  options_.log_path = log.c_str();
  for (const int waits : {0, 1}) {
    options_.log_waits = waits;
    Bench bench(landfall_open_joints(&kKnee, 1, 0.02, 0, &options_, nullptr, 0));
    bench.Step(50'000);
    const long lost = landfall_close(std::exchange(bench.runtime, nullptr));
    EXPECT_EQ(std::ranges::count(Contents(log), '\n') - 2 + lost, 50'000);
    EXPECT_TRUE(waits == 0 || lost == 0);
  }
}

TEST(Interpolate, TrailsARampByTheLookAhead) {
  LandfallJoint joint = kKnee;
  joint.lookahead_s = 0.05;
  LandfallSetpoint setpoint{};
  for (int step = 1; step <= 1000; ++step)
    landfall_interpolate(&joint, 0.5 * step * 1e-3, 1e-3, &setpoint);
  EXPECT_NEAR(setpoint.velocity, 0.5, 1e-3);
  EXPECT_NEAR(setpoint.position, 0.5 - 0.5 * 0.05, 2e-3);
}

}  // namespace
}  // namespace landfall
