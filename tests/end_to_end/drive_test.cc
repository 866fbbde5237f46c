// landfall-drive with a simulated robot whose driver has a fault, or whose user makes a mistake.
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "tests/support/programs.h"

namespace landfall {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kPandaReach = "configs/panda_reach.yaml";
constexpr double kGo2WeightN = 9.81 * 15;

// What the driver was sent in one write, and what was then true of the robot.
struct Write {
  // Negative if the motors were off.
  double kp;
  double torque_limit;
  // Of the base, or of an arm's tool.
  double height_m;
  double force_n;
  double fastest_joint;
};

// Options that make the simulated robot start there.
Words PandaAt(const std::vector<double>& positions) {
  Words options = {"set=events.reset_joints=null", "set=commands.goal.offset_rad=3",
                   "command=0.5,0,0.4,0,1,0,0"};
  for (size_t i = 0; i < positions.size(); ++i)
    options.push_back(absl::StrCat("set=robot.default_pose.panda_joint", i + 1, "=", positions[i]));
  return options;
}

class DriveTest : public testing::Test {
 protected:
  // An untrained policy whose actions are so small that it stands, or holds still.
  void Export(const std::string& config, const Words& settings = {}) {
    const bool is_arm = config == kPandaReach;
    const Words calm = {
        is_arm ? "control={tool_step_m: 1e-4, tool_step_rad: 1e-4}" : "control.action_scale=0.02",
        "curriculum.stages=[{}]"};
    WriteRandomRun(*TaskOf(config, calm + settings), temp_ / "run");
    ASSERT_EQ(Program({"landfall", "export", temp_ / "run", "--out", export_}).Wait(), 0);
    temp_.Write("robot.yaml", absl::StrCat("extends: export/simulation/experiment.yaml\n"
                                           "signals: {truth: {measurable: true, value: 'join(",
                                           is_arm ? "position(tool)[2]" : "base_height",
                                           ", peak_force_n, largest(abs(joint_vel)))'}}\n"
                                           "observations: {actor: {truth: {}}}"));
  }

  [[nodiscard]] Words Command(const Words& options, const Words& flags,
                              const std::string& driver = "faulty") const {
    Words command = {"landfall-drive", export_, "--robot", driver, "--log", log_, "--json"};
    if (driver == "faulty") command = command + Words{"--option", "trace=" + trace_};
    for (const std::string& option : Words{"experiment=" + temp_ / "robot.yaml", clock_} + options)
      command = command + Words{"--option", option};
    return command + flags + permission_;
  }

  json Drive(const Words& options, const Words& flags, int status,
             const std::string& driver = "faulty") {
    Program drive(Command(options, flags, driver));
    EXPECT_EQ(drive.Wait(absl::Seconds(60)), status) << drive.errors();
    json result = json::parse(drive.output(), nullptr, /*allow_exceptions=*/false);
    if (!result.is_object()) result = json::object();
    for (const char* key : {"ending", "message", "error"}) result.emplace(key, "");
    return result;
  }

  [[nodiscard]] std::vector<Write> Writes() const {
    std::vector<Write> writes;
    if (!std::filesystem::exists(trace_)) return writes;
    for (const std::string_view line : absl::StrSplit(Contents(trace_), '\n')) {
      const Words cells = absl::StrSplit(line, ',');
      if (cells.size() != 5 || cells[4].empty()) continue;
      writes.push_back({cells[0] == "off" ? -1 : std::stod(cells[0]), std::stod(cells[1]),
                        std::stod(cells[2]), std::stod(cells[3]), std::stod(cells[4])});
    }
    return writes;
  }

  [[nodiscard]] double Greatest(double Write::* member, size_t from = 0) const {
    double greatest = -1;
    for (const Write& write : Writes() | std::views::drop(from))
      greatest = std::max(greatest, write.*member);
    return greatest;
  }

  [[nodiscard]] bool WasNeverPowered() const { return Greatest(&Write::kp) < 0; }

  [[nodiscard]] bool HasLogged(const std::string& state) const {
    return std::filesystem::exists(log_) && absl::StrContains(Contents(log_), "," + state + ",");
  }

  // From the log's last row of the run proper.
  [[nodiscard]] double Logged(const std::string& column) const {
    const Words lines = absl::StrSplit(Contents(log_), '\n');
    const Words names = absl::StrSplit(lines.at(1), ',');
    Words cells;
    for (const std::string& line : lines) {
      if (absl::StrContains(line, ",running,")) cells = absl::StrSplit(line, ',');
    }
    return std::stod(cells.at(std::ranges::find(names, column) - names.begin()));
  }

  void ExpectDampedAndClosed() const {
    const std::vector<Write> writes = Writes();
    ASSERT_FALSE(writes.empty());
    EXPECT_EQ(writes.back().kp, 0);
    EXPECT_THAT(Contents(trace_), testing::EndsWith("closed\n"));
  }

  void ExpectLyingBeforeDamping() const {
    const std::vector<Write> writes = Writes();
    const auto damped = std::ranges::find(writes, 0, &Write::kp);
    ASSERT_NE(damped, writes.end());
    // It stands 0.26 m high.
    EXPECT_LT(damped->height_m, 0.13);
    ExpectDampedAndClosed();
  }

  TempFolder temp_;
  const std::string export_ = temp_ / "export";
  const std::string log_ = temp_ / "log.csv";
  const std::string trace_ = temp_ / "trace.csv";
  std::string clock_ = "clock=lockstep";
  Words permission_ = {"--allow-unverified"};
  const Words brief_ = {"--length-s", "1"};
};

TEST_F(DriveTest, AQuadrupedLiesDownBeforeItGoesIntoDamping) {
  Export(kGo2Walk);
  for (const char* engine : {"engine=mujoco", "engine=bullet"}) {
    EXPECT_EQ(Drive({engine}, brief_, 0)["ending"], "finished");
    ExpectLyingBeforeDamping();
    EXPECT_LT(Greatest(&Write::force_n, 100), 3 * kGo2WeightN) << engine;
  }
}

TEST_F(DriveTest, AnySignalBringsItToRest) {
  Export(kGo2Walk);
  for (const int signal : {SIGINT, SIGTSTP, SIGHUP, SIGUSR1, SIGALRM, SIGRTMIN}) {
    SCOPED_TRACE(signal);
    std::filesystem::remove(log_);
    Program drive(Command({}, {"--length-s", "1e6"}));
    ASSERT_TRUE(Eventually([&] { return HasLogged("running"); }));
    drive.process().Signal(signal);
    ASSERT_EQ(drive.Wait(absl::Seconds(30)), 0);
    EXPECT_EQ(json::parse(drive.output())["ending"], "interrupted");
    ExpectLyingBeforeDamping();
  }
}

// On the real clock, with limits on lateness that a busy machine keeps.
TEST_F(DriveTest, QuittingOrASecondCtrlCStopsAtOnce) {
  Export(kGo2Walk, {"safety={late_periods: 1000, soft_start_s: 0}"});
  clock_ = "clock=real";
  for (const int signal : {SIGQUIT, SIGINT}) {
    std::filesystem::remove(log_);
    Program drive(Command({}, {"--length-s", "1e6"}));
    ASSERT_TRUE(Eventually([&] { return HasLogged("running"); }));
    if (signal == SIGINT) {
      drive.process().Signal(SIGINT);
      ASSERT_TRUE(Eventually([&] { return HasLogged("stopping"); }, absl::Seconds(10)));
      absl::SleepFor(absl::Milliseconds(50));
    }
    drive.process().Signal(signal);
    EXPECT_THAT(drive.Wait(), testing::AnyOf(0, 1));
    ExpectDampedAndClosed();
    // Lying down would have passed through these.
    EXPECT_EQ(std::ranges::count_if(
                  Writes(), [](const Write& write) { return write.kp > 0 && write.kp < 1; }),
              0);
    EXPECT_THAT(drive.output(), AllOf(HasSubstr("realtime_priority"), HasSubstr("locked_memory")));
  }
}

TEST_F(DriveTest, ARobotThatBalancesStandsUntilItIsToldToLetGo) {
  Export(kGo2Walk, {"robot.balances=true", "safety.late_periods=1000"});
  EXPECT_EQ(Drive({}, brief_, 0)["ending"], "finished");
  EXPECT_EQ(Writes().back().kp, 25);

  clock_ = "clock=real";
  Program drive(Command({}, {"--length-s", "0.1"}));
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(drive.errors(), "Ctrl-C to release it"); },
                         absl::Seconds(30)));
  EXPECT_EQ(drive.Wait(absl::Seconds(1)), -1);
  EXPECT_EQ(Writes().back().kp, 25);
  drive.process().Signal(SIGINT);
  EXPECT_EQ(drive.Wait(), 0);
  ExpectDampedAndClosed();
}

TEST_F(DriveTest, ADriverThatThrowsCrashesOrBlocksStillGetsTheStop) {
  Export(kGo2Walk);
  for (const auto& [fault, words] : {std::pair{"throw", "the link is down"},
                                     {"crash", "Segmentation fault"},
                                     {"crash_elsewhere", "Aborted"},
                                     {"exit", "exit()"},
                                     {"wait", "receive blocked"},
                                     {"hang", "receive blocked"}}) {
    SCOPED_TRACE(fault);
    EXPECT_THAT(
        Drive({absl::StrCat("fault=", fault), "at=160"}, {"--length-s", "1e4"}, 1)["message"],
        HasSubstr(words));
    ExpectDampedAndClosed();
  }
}

TEST_F(DriveTest, AWalkersCommandIsClamped) {
  Export(kGo2Walk);
  for (const char* command : {"1.48,-0.74,1.49", "50,-50,50"}) {
    const json result = Drive({}, brief_ + Words{"--command", command}, 0);
    EXPECT_THAT(result.dump(), HasSubstr("clamped"));
    EXPECT_EQ(Logged("command.0"), 1);
    EXPECT_EQ(Logged("command.1"), -0.5);
    EXPECT_EQ(Logged("command.2"), 1);
  }
}

TEST_F(DriveTest, AnArmsGoalOutsideTrainingIsRefusedBeforePowerAndIgnoredAfter) {
  Export(kPandaReach);
  for (const auto& [goal, words] : {std::pair{"0.5,0,-0.1,0,1,0,0", "its z is -0.100"},
                                    {"0.5,0,0.08,0,1,0,0", "its z is 0.080"},
                                    {"0.5,0,0.2,1,0,0,0", "that orientation"},
                                    {"0.1,0,0.3,0,1,0,0", "cannot have"},
                                    {"0.5,0,0.4,0,0.5,0,0", "length of 0.500"},
                                    {"0,0,0,0,0,0,0", "length of 0.000"}}) {
    EXPECT_THAT(Drive({}, brief_ + Words{"--command", goal}, 2)["error"], HasSubstr(words));
    EXPECT_TRUE(WasNeverPowered()) << goal;
  }
  EXPECT_EQ(Drive({}, brief_ + Words{"--command", "0.5,0,0.2,0,-1,0,0"}, 0)["ending"], "finished");

  const json later = Drive({"command=0.5,0,-0.1,0,1,0,0", "at=80"}, brief_, 0);
  EXPECT_THAT(later.dump(), HasSubstr("the goal is ignored"));
  EXPECT_GT(Logged("command.2"), 0.09);
}

TEST_F(DriveTest, TheDefaultWorkspaceEndsAboveTheTable) {
  Export(kPandaReach);
  EXPECT_NEAR(json::parse(Contents(export_ + "/policy.json"))["safety"]["workspace_low_m"][2], 0.05,
              1e-6);
}

TEST_F(DriveTest, AnArmThatStartsFarAwayIsNotPowered) {
  Export(kPandaReach);
  EXPECT_EQ(Drive(PandaAt({2.47, 1.67, 1.29, -2.77, -0.23, 3.36, 0.87}), brief_, 1)["ending"],
            "start_pose");
  EXPECT_TRUE(WasNeverPowered());
  // The maker's own home pose.
  EXPECT_EQ(Drive(PandaAt({0, -0.785, 0, -2.356, 0, 1.571, 0.785}), brief_, 0)["ending"],
            "finished");
}

TEST_F(DriveTest, TheWayOfASoftStartIsCheckedHoweverFarItMayBe) {
  Export(kPandaReach, {"safety.max_start_offset_rad=10"});
  EXPECT_THAT(Drive(PandaAt({2.47, 1.67, 1.29, -2.77, -0.23, 3.36, 0.87}), brief_, 1)["message"],
              HasSubstr("the path to the default pose"));
  EXPECT_TRUE(WasNeverPowered());
}

TEST_F(DriveTest, ZerosBeforeTheFirstPacketAreWaitedOut) {
  Export(kPandaReach);
  for (const char* packets : {"at=1", "at=30"}) {
    EXPECT_EQ(Drive({"fault=blank", packets}, brief_, 0)["ending"], "finished");
    EXPECT_LT(Greatest(&Write::fastest_joint), 1);
  }
  EXPECT_EQ(Drive({"fault=blank", "at=1000"}, brief_, 1)["ending"], "frozen");
  EXPECT_TRUE(WasNeverPowered());
}

TEST_F(DriveTest, ReadingsThatFreezeOrJumpStopIt) {
  for (const char* config : {kGo2Walk, kPandaReach}) {
    Export(config);
    for (const auto& [fault, rule] :
         {std::pair{"freeze", "frozen"}, {"jump", "jump"}, {"freeze_imu", "frozen"}}) {
      if (config == kPandaReach && fault == std::string_view("freeze_imu")) continue;
      const json result = Drive({absl::StrCat("fault=", fault), "at=200"}, {"--length-s", "8"}, 1);
      EXPECT_EQ(result["ending"], rule) << config << " " << fault;
      // Within ten steps, and then a second of stopping.
      EXPECT_LE(result["steps"], 210 + 1 / result.at("control_period_s").get<double>());
    }
  }
}

TEST_F(DriveTest, AMiswiredImuIsNamedBeforeThePolicyRuns) {
  Export(kGo2Walk, {"events.reset_base.yaw_rad=0.5"});
  for (const auto& [fault, words] : {std::pair{"gyro_flipped_x", "x axis flipped"},
                                     {"gyro_flipped_y", "y axis flipped"},
                                     {"gyro_flipped_z", "z axis flipped"},
                                     {"gyro_swapped", "swapped with"},
                                     {"gyro_degrees", "degrees"},
                                     {"quaternion", "x y z w"}}) {
    for (const char* seed : {"seed=1", "seed=2"}) {
      const json result = Drive({absl::StrCat("fault=", fault), seed}, brief_, 1, "miswired");
      EXPECT_THAT(result["message"], HasSubstr(words)) << seed;
      EXPECT_EQ(result["running_s"], 0) << fault << " " << seed;
    }
  }
}

TEST_F(DriveTest, WhatTheDriverDeclaresCounts) {
  Export(kGo2Walk);
  Program(Command({"fault=weak"}, brief_)).Wait();
  EXPECT_EQ(Greatest(&Write::torque_limit), 5);
  EXPECT_THAT(Drive({"fault=fixed_base"}, brief_, 2)["error"], HasSubstr("floating_base"));
  EXPECT_THAT(Drive({"fault=torque_mode"}, brief_, 2)["error"], HasSubstr("the mode torque"));
  Export(kPandaReach);
  EXPECT_THAT(Drive({"fault=uncompensated"}, brief_, 2)["error"],
              HasSubstr("no gravity_compensation"));
  EXPECT_TRUE(WasNeverPowered());
}

TEST_F(DriveTest, OnlyAPolicyThatPassedPowersARealDriver) {
  Export(kGo2Walk);
  permission_ = {};
  EXPECT_THAT(Drive({}, brief_, 2)["error"],
              AllOf(HasSubstr("'not run'"), HasSubstr("--allow-unverified")));
  EXPECT_TRUE(WasNeverPowered());
  EXPECT_EQ(Drive({}, brief_ + Words{"--dry-run"}, 0)["ending"], "finished");
  EXPECT_TRUE(WasNeverPowered());
  EXPECT_EQ(Drive({}, brief_, 0, "sim")["ending"], "finished");
}

TEST_F(DriveTest, AFlagIsNeverAnotherFlagsValue) {
  Export(kGo2Walk);
  EXPECT_THAT(Drive({}, {"--log", "--dry-run"}, 2)["error"], HasSubstr("--log lacks its value"));
  EXPECT_TRUE(WasNeverPowered());
  EXPECT_EQ(Drive({}, brief_ + Words{"--command", "-0.5,0,0"}, 0)["ending"], "finished");
  Program other({"landfall", "export", temp_ / "run", "--out", "--json"});
  EXPECT_EQ(other.Wait(), 2);
  EXPECT_THAT(other.errors(), HasSubstr("--out lacks its value"));
}

TEST_F(DriveTest, ADryRunThatIsKilledIsStillKnownAsOne) {
  Export(kGo2Walk);
  {
    const Program drive(Command({}, {"--dry-run", "--length-s", "1e6"}));
    ASSERT_TRUE(Eventually([&] { return HasLogged("running"); }));
  }
  const std::string log = Contents(log_);
  EXPECT_THAT(log.substr(0, log.find('\n')), HasSubstr("dry run"));
}

TEST_F(DriveTest, AnArmsDryRunIsNotBlocked) {
  Export(kPandaReach, {"control={tool_step_m: 0.02, tool_step_rad: 0.06}"});
  EXPECT_EQ(Drive({}, {"--dry-run", "--length-s", "10"}, 0, "sim")["ending"], "finished");
}

TEST_F(DriveTest, ASlowSignalIsNotLateForItsName) {
  Export(kGo2Walk, {"signals.base_velocity={measurable: true, value: base_lin_vel}",
                    "observations.actor.base_velocity={}"});
  temp_.Write("robot.yaml", "extends: export/simulation/experiment.yaml");
  EXPECT_EQ(Drive({}, brief_, 0)["ending"], "finished");
}

TEST_F(DriveTest, AJointThatThePolicyDoesNotDriveIsHeldOnTheRobot) {
  Export(kGo2Walk, {"robot.joints=['*_thigh_joint', '*_calf_joint']", "rewards.pose=null"});
  Drive({}, {"--length-s", "1"}, 0);
  const Words lines = absl::StrSplit(Contents(log_), '\n', absl::SkipEmpty());
  const Words names = absl::StrSplit(lines[1], ',');
  const auto running = std::ranges::find_if(lines | std::views::reverse, [](const auto& line) {
    return absl::StrContains(line, ",running,");
  });
  const Words cells = absl::StrSplit(*running, ',');
  const auto cell = [&](const char* name) {
    return std::stod(cells.at(std::ranges::find(names, name) - names.begin()));
  };
  EXPECT_EQ(json::parse(Contents(export_ + "/policy.json"))["held"].size(), 4);
  EXPECT_NEAR(cell("target.FL_hip_joint"), 0.1, 1e-6);
  EXPECT_NEAR(cell("joint_pos.FL_hip_joint"), 0.1, 0.2) << "it sags under the weight";
  EXPECT_EQ(cell("kp.FL_hip_joint"), 25);
}

TEST_F(DriveTest, TheTiltLimitHoldsWhicheverBodyCarriesTheImu) {
  // A hip turns by 0.1 rad in the default pose.
  Export(kGo2Walk, {"robot.base=FL_hip", "events.reset_base=null"});
  EXPECT_NEAR(json::parse(Contents(export_ + "/policy.json"))["safety"]["max_tilt_rad"], 1.047,
              1e-3);
  EXPECT_EQ(Drive({"set=events.reset_base={tilt_rad: 3.14}", "seed=2"}, brief_, 1)["ending"],
            "tilt");
  EXPECT_EQ(Drive({"set=events.reset_base={}", "fault=throw", "at=20"}, brief_, 1)["ending"],
            "driver");
  ExpectDampedAndClosed();
}

}  // namespace
}  // namespace landfall
