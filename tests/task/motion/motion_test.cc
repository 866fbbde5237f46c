#include "task/motion/motion.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/store/run_folder.h"
#include "task/motion/table.h"
#include "task/rollout/load.h"
#include "tests/support/playout.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

// A weightless body with a limb of 1 m, which turns about the vertical.
constexpr const char* kFlyer =
    R"(<mujoco><compiler angle="radian"/><option gravity="0 0 0"/><worldbody>
  <body name="trunk" pos="0 0 1"><freejoint/><geom size=".1" mass="100"/>
  <body><joint name="spin" range="-2 2"/><geom size=".01" pos=".5 0 0" mass="1"/><body name="tip" pos="1 0 0"/></body>
  </body></worldbody></mujoco>)";

// For 1 s, the body faces along y and moves that way at 2 m/s, while the joint turns at 1 rad/s.
constexpr const char* kClip =
    "time_s,base_pos.x,base_pos.y,base_pos.z,base_quat.w,base_quat.x,base_quat.y,base_quat.z,spin\n"
    "0,5,7,1.5,0.7071068,0,0,0.7071068,0.25\n"
    "0.5,5,8,1.5,0.7071068,0,0,0.7071068,0.75\n"
    "1,5,9,1.5,0.7071068,0,0,0.7071068,1.25\n";

class MotionTest : public testing::Test {
 protected:
  absl::StatusOr<std::shared_ptr<const Task>> Load(const std::string& clip, Words settings = {}) {
    settings.insert(settings.begin(),
                    {"control.torque_joints=[]", "motion={hold_s: 0.2, blend_s: 0}",
                     "motion.file=" + temp_.Write("clip.csv", clip)});
    return Rig::Load(kFlyer, settings);
  }

  std::vector<double> PosesOf(const std::string& clip, const Words& settings = {}) {
    const auto task = Load(clip, settings);
    EXPECT_THAT(task, IsOk()) << task.status() << clip;
    return task.ok() ? (*task)->motion->positions.values : std::vector<double>();
  }

  static void StartAtTheBeginning(Playout& episode) {
    episode.Reset(1, EvaluationConditions(episode.environment().task().curriculum_spec, {}));
  }

  TempFolder temp_;
};

TEST_F(MotionTest, IsResampledCentredAndHeldAtItsEnd) {
  Playout episode(Load(kClip, {ActorSees("join(motion_time, motion_joint_pos, motion_joint_vel, "
                                         "motion_position(tip), motion_velocity(trunk).x)")})
                      .value());
  StartAtTheBeginning(episode);
  for (int step = 0; step < 59; ++step) {
    const double time_s = std::min(1.0, 0.02 * step);
    const double moves = step <= 50 ? 1 : 0;
    const std::vector<double> expected = {0.02 * step,
                                          0.25 + time_s,
                                          moves,
                                          2 * time_s + std::cos(0.25 + time_s),
                                          std::sin(0.25 + time_s),
                                          1.5,
                                          2 * moves};
    ASSERT_THAT(episode.Observation(), Pointwise(FloatNear(1e-5), expected)) << step;
    ASSERT_EQ(episode.Step().outcome, StepOutcome::kContinued);
  }
  EXPECT_EQ(episode.Step().outcome, StepOutcome::kTimedOut);
}

TEST_F(MotionTest, TheControllerPlaysItFromWhereTheEpisodeStarts) {
  Playout episode(Load(kClip, {"control.actions=motion_offsets", "robot.speed_limit=4",
                               "observations.actor={joint_pos: null, motion_joint_pos: {ahead_s: "
                               "0.1}, motion_base: {}}",
                               "observations.critic={truth: {type: expression, value: "
                               "\"join(motion_time, joint_pos, joint_vel)\"}}"})
                      .value());
  int late_starts = 0;
  for (int seed = 0; seed < 20; ++seed) {
    episode.Reset(seed);
    const float start_s = episode.Observation()[11];
    late_starts += start_s > 0 ? 1 : 0;
    const std::vector<float> expected = {0.25F + std::min(1.0F, start_s + 0.1F),
                                         0,
                                         0,
                                         -1,
                                         2,
                                         0,
                                         0,
                                         0,
                                         0,
                                         0,
                                         1.5,
                                         start_s,
                                         0.25F + start_s,
                                         start_s > 0 ? 1.0F : 0.0F};
    EXPECT_THAT(episode.Observation(), Pointwise(FloatNear(2e-4), expected));
    episode.Step(0.01);
    EXPECT_NEAR(episode.environment().targets()[0], 0.25 + start_s + 0.02 + 0.01, 2e-4);
    const proto::EpisodeRecord record = episode.Finish();
    EXPECT_EQ(record.motion_start() + record.steps(), 60);
  }
  EXPECT_GT(late_starts, 12);
}

TEST_F(MotionTest, BodyErrorsIgnoreThePlaceAndTheHeading) {
  Playout episode(
      Load(kClip, {"events={reset_base: {yaw_rad: 3, x_m: 4, clearance_m: 3}, reset_joints: "
                   "{offset_rad: 1}}",
                   ActorSees("join(joint_pos - motion_joint_pos, motion_distance(trunk, tip, "
                             "trunk), motion_angle(trunk, tip))")})
          .value());
  for (int seed = 0; seed < 10; ++seed) {
    episode.Reset(seed);
    const float angle = std::abs(episode.Observation()[0]);
    EXPECT_THAT(episode.Observation(),
                ElementsAre(testing::_, FloatNear(2 * std::sin(angle / 2), 1e-5),
                            FloatNear(0, 1e-6), FloatNear(angle, 1e-5)));
  }
}

TEST_F(MotionTest, ReadsTheSameHoweverTheFileWasSaved) {
  const std::vector<double> plain = PosesOf(kClip);
  const std::string rows = std::string(kClip).substr(std::string(kClip).find('\n') + 1);
  const std::string stated = "motion.columns=[time_s, base_pos, base_quat_wxyz, joints]";
  const auto german = [](const std::string& text) {
    return absl::StrReplaceAll(text, {{",", ";"}, {".7", ",7"}, {".5", ",5"}, {".2", ",2"}});
  };
  for (const std::string& clip :
       {"\uFEFFA title\r\n\r\n" +
            absl::StrReplaceAll(kClip, {{"\n", "\r\n"}, {"spin", "JOINT_POS.Spin"}}),
        german(kClip), absl::StrReplaceAll(kClip, {{",", "\t"}})})
    EXPECT_EQ(PosesOf(clip), plain);
  for (const std::string& clip :
       {rows, "\uFEFF" + rows, german(rows), std::string(kClip), "t,a,b,c,d,e,f,g,h\n" + rows,
        "0,1,2,3,4,5,6,7,8\n" + rows, absl::StrReplaceAll(rows, {{",", " "}})})
    EXPECT_EQ(PosesOf(clip, {stated}), plain);
  EXPECT_EQ(
      PosesOf("0.25,0,0,0.7071068,0.7071068,5,7,1.5,9\n0.75,0,0,0.7071068,0.7071068,5,8,1.5,9\n"
              "1.25,0,0,0.7071068,0.7071068,5,9,1.5,9\n",
              {"motion.columns=[spin, base_quat_xyzw, base_pos, skip]", "motion.rate_hz=2"}),
      plain);
}

TEST_F(MotionTest, FollowsASineAtAnyRateWithinTheErrorOfLinearInterpolation) {
  Random random(3);
  for (int trial = 0; trial < 10; ++trial) {
    const double rate_hz = random.Uniform(10, 200);
    std::string clip;
    for (int row = 0; row < 1.1 * rate_hz; ++row) {
      // A quaternion and its negative are the same orientation.
      absl::StrAppend(&clip, "0,0,1,", row % 2 == 0 ? 1 : -1, ",0,0,0,",
                      std::sin(3 * row / rate_hz), "\n");
    }
    const std::vector<double> poses =
        PosesOf(clip, {"motion.columns=[base_pos, base_quat_wxyz, spin]",
                       absl::StrCat("motion.rate_hz=", rate_hz)});
    for (size_t step = 0; step < 50; ++step) {
      ASSERT_NEAR(poses.at(8 * step + 7), std::sin(0.06 * static_cast<double>(step)),
                  1e-4 + 9 / (8 * rate_hz * rate_hz));
      ASSERT_THAT(std::abs(poses[8 * step + 3]), DoubleNear(1, 1e-9));
    }
  }
}

TEST_F(MotionTest, NamesWhatIsWrongWithAClip) {
  const auto with = [](const char* from, const char* to) {
    return absl::StrReplaceAll(kClip, {{from, to}});
  };
  const std::string rows = std::string(kClip).substr(std::string(kClip).find('\n') + 1);
  EXPECT_THAT(Load(with("0.75", "43")),
              FailsWith("clip.csv:3", "'spin' is 43", "-2 to 2", "radians"));
  EXPECT_THAT(Load(with("0.75", "nan")), FailsWith("clip.csv:3", "'spin'", "finite"));
  EXPECT_THAT(Load(with("spin", "spun")), FailsWith("no column 'spin'"));
  EXPECT_THAT(Load(with("base_quat.y", "other")), FailsWith("no column 'base_quat.y'"));
  EXPECT_THAT(Load(with("base_pos.x", "spin")), FailsWith("two columns for 'spin'"));
  EXPECT_THAT(Load(with("0.5,5,8", "0,5,8")), FailsWith("clip.csv:3", "does not rise"));
  EXPECT_THAT(Load(with("\n1,5", "\n1201,5")), FailsWith("limit is 1200 s"));
  EXPECT_THAT(Load(with(",0,0,0.7071068,0.25", ",0,0,0,0.25")),
              FailsWith("clip.csv:2", "length 0.707"));
  EXPECT_THAT(Load(with("time_s", "frame")), FailsWith("motion.rate_hz", "is missing"));
  EXPECT_THAT(Load(with(",0.7071068,1.25\n", "")), FailsWith("clip.csv:4", "cut short"));
  EXPECT_THAT(Load(kClip, {"motion.rate_hz=30"}), FailsWith("motion.rate_hz", "2 rows per second"));
  EXPECT_THAT(Load(rows), FailsWith("clip.csv:1", "motion.columns"));
  EXPECT_THAT(Load("x" + rows, {"motion.columns=[time_s, base_pos, base_quat_wxyz, joints]"}),
              FailsWith("clip.csv:1", "'x0'"));
  EXPECT_THAT(Load(rows, {"motion.columns=[base_pos, base_quat_wxyz, joints]"}),
              FailsWith("9 values", "stands for 8"));
  EXPECT_THAT(Load(rows, {"motion.columns=[base_quat]"}),
              FailsWith("motion.columns", "'base_quat'"));
  EXPECT_THAT(Load(kClip, {"motion.columns=[time_s, base_pos, base_quat_xyzw, joints]"}),
              FailsWith("column 5", "'base_quat.w'"));
  EXPECT_THAT(Load("nan,nan,nan,nan,nan,nan,nan,nan,nan\n" + rows,
                   {"motion.columns=[time_s, base_pos, base_quat_wxyz, joints]"}),
              FailsWith("clip.csv:1", "finite"));
  EXPECT_THAT(Load("\x93NUMPY"), FailsWith("numpy.savez"));
  EXPECT_THAT(Load(""), FailsWith("empty"));
  EXPECT_THAT(Rig::Load(kFlyer, {ActorSees("motion_time")}), FailsWith("motion.file"));
}

TEST_F(MotionTest, MayHaveASingleColumn) {
  const auto load = [this](const std::string& clip, const std::string& columns = "") {
    return Rig::Load(
        R"(<mujoco><worldbody><body pos="0 0 1"><joint name="spin"/><geom size=".1"/></body>
           </worldbody></mujoco>)",
        {"control.torque_joints=[]", "motion={blend_s: 0, rate_hz: 50, columns: [" + columns + "]}",
         "motion.file=" + temp_.Write("clip.csv", clip)});
  };
  for (const auto& task : {load("spin\n0\n0.01\n0.02\n"), load("0\n0.01\n0.02", "spin"),
                           load("\uFEFFSpin\r\n0\r\n0.01\r\n0.02\r\n\r\n", "joints")}) {
    ASSERT_THAT(task, IsOk()) << task.status();
    for (const int row : {0, 1, 2})
      EXPECT_NEAR((*task)->motion->positions[row][0], 0.01 * row, 1e-9);
  }
  EXPECT_THAT(load("0\n0.01\n"), FailsWith("clip.csv:1", "motion.columns"));
  EXPECT_THAT(load("spin\n0\n\n0.02\n"), FailsWith("clip.csv:3", "no value"));
  EXPECT_THAT(load("x0\n0.01\n", "spin"), FailsWith("clip.csv", "single column"));
  // A decimal comma cannot be told from a separator here.
  EXPECT_THAT(load("0,00\n0,01\n", "spin"), FailsWith("clip.csv:1", "2 values"));
}

TEST(TableSize, ARefusalGivesTheSizeAndTheLimitThatItExceeds) {
  const TableFile file{.section = "motion", .name = "a.npz"};
  EXPECT_THAT(CheckTableSize(file, 1'000'000, 16), IsOk());
  EXPECT_THAT(CheckTableSize(file, 1'000'001, 1),
              FailsWith("a.npz has 1,000,001 rows", "limit is 1,000,000 rows"));
  EXPECT_THAT(CheckTableSize(file, 466'033, 36), IsOk());
  EXPECT_THAT(CheckTableSize(file, 466'034, 36),
              FailsWith("466,034 rows of 36 columns", "16,777,216 values", "466,033"));
}

TEST_F(MotionTest, BeginsAndEndsInTheDefaultPoseAndTakesLongerForAFartherOne) {
  const auto task = Load(kClip, {"motion.blend_s=0.4", "robot.default_pose=-0.25"}).value();
  const Rows& poses = task->motion->positions;
  // The joint has 0.5 rad to go at the start, and 1.5 rad at the end.
  ASSERT_EQ(task->motion->clip_steps(), 20 + 50 + 30);
  for (const auto& [row, angle] :
       {std::pair(0, -0.25), {10, 0}, {20, 0.25}, {70, 1.25}, {85, 0.5}, {100, -0.25}})
    EXPECT_NEAR(poses[row][7], angle, 1e-6) << row;
  EXPECT_EQ(task->world.robot.joints[0].default_position, -0.25);
}

TEST_F(MotionTest, WarnsOfWhatTheRobotCannotDo) {
  EXPECT_THAT(Load(kClip, {"robot.speed_limit=1.1"}).value()->data_warnings, ElementsAre());
  EXPECT_THAT(Load(kClip, {"robot.speed_limit=0.9"}).value()->data_warnings,
              ElementsAre(testing::HasSubstr("clip.csv:3: 'spin' moves at 1 per second")));
}

TEST_F(MotionTest, TravelsWithTheRun) {
  const auto task = Load(kClip).value();
  WriteRandomRun(*task, temp_ / "run");
  std::filesystem::remove(temp_ / "clip.csv");
  const auto stored = TaskOf(store::RunFolder(temp_ / "run").experiment_file());
  EXPECT_EQ(stored->bundle.DebugString(), task->bundle.DebugString());
}

TEST(Clip, WithItsQuaternionInTheOtherOrderDrawsAWarning) {
  const TempFolder temp;
  const std::string swapped = absl::StrReplaceAll(
      Contents("configs/motions/g1_squat_and_wave.csv"),
      {{"quat.w", "quat.z"}, {"quat.x", "quat.w"}, {"quat.y", "quat.x"}, {"quat.z", "quat.y"}});
  EXPECT_THAT(TaskOf("configs/g1_track.yaml", {"motion.file=" + temp.Write("clip.csv", swapped)})
                  ->data_warnings,
              ElementsAre(testing::HasSubstr("the feet slide")));
}

TEST(OtherPeoplesClips, LoadInTheirStatedOrderAndNotInAnother) {
  const std::string folder = "../shared/data/motions/g1_moves/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no " << folder;
  const auto load = [&folder](const std::string& columns) {
    return rollout::LoadTask(
        "configs/g1_track.yaml",
        Words{"motion.file=" + folder + "B_HandsUp.csv", "motion={rate_hz: 60, blend_s: 0}",
              "motion.columns=[base_pos, " + columns + ", joints]"});
  };
  const auto task = load("base_quat_xyzw");
  ASSERT_THAT(task, IsOk()) << task.status();
  // 442 rows span 441 / 60 s.
  EXPECT_NEAR((*task)->motion->clip_steps(), 7.35 * 50, 0.51);
  EXPECT_THAT(load("base_quat_wxyz"), FailsWith("B_HandsUp.csv:1", "tilts by", "quaternion"));
}

}  // namespace
}  // namespace landfall::task
