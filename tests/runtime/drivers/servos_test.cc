#include "runtime/drivers/base/servos.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/drive/error.h"
#include "runtime/drive/trajectory.h"
#include "runtime/drivers/base/difference.h"
#include "runtime/drivers/ros2/joints.h"
#include "tests/support/fixtures.h"
#include "transfer/identify/excite.h"

namespace landfall::drivers {
namespace {

class ExcitedArm : public testing::Test {
 protected:
  static std::string Moves(const TempFolder& folder) {
    const std::string path = folder / "moves.csv";
    EXPECT_EQ(transfer::Excite({.rig = "configs/rigs/ur5e.yaml",
                                .overrides = {"rig.excitation.length_s=2"},
                                .file = path})
                  .status(),
              absl::OkStatus());
    return path;
  }

  TempFolder folder_;
  Source source_{Moves(folder_)};
};

TEST(RealRobots, RefuseATrajectoryWhoseLimitsAreGuessedOrMissing) {
  const TempFolder folder;
  for (const auto& [setting, warning, refusal] :
       {std::tuple("robot.limits_are_guessed=true", "are guesses", "guessed limits"),
        {"robot.speed_limit=null", "has no speed limit", "no torque or speed limit"}}) {
    const auto report = transfer::Excite({.rig = "configs/rigs/so101.yaml",
                                          .overrides = {"rig.excitation.length_s=2", setting},
                                          .file = folder / "moves.csv"});
    ASSERT_THAT(report, IsOk()) << report.status();
    EXPECT_THAT(report->warnings(), testing::ElementsAre(testing::HasSubstr(warning)));
    const Source source(folder / "moves.csv");
    const drive::Trajectory trajectory(folder / "moves.csv", source.joints);
    EXPECT_THAT([&] { trajectory.CheckLimitsAreKnown(source.joints); },
                testing::ThrowsMessage<drive::BadInput>(testing::HasSubstr(refusal)));
  }
}

TEST_F(ExcitedArm, ASpreadsheetsZeroDoesNotMarkTheLimitsAsGuessed) {
  const std::string path =
      folder_.Write("saved.csv", "# limits_are_guessed,0.00\ntime_s,elbow_joint\n0,1\n");
  EXPECT_NO_THROW(drive::Trajectory(path, source_.joints).CheckLimitsAreKnown(source_.joints));
}

TEST_F(ExcitedArm, TheTrajectoryStatesItsRig) {
  EXPECT_DOUBLE_EQ(source_.period_s, 1.0 / 125);
  EXPECT_FALSE(source_.floats);
  const LandfallJoint& wrist = source_.joints.at(source_.Find("wrist_2_joint"));
  EXPECT_EQ(std::tuple(wrist.kp, wrist.kd, wrist.torque_limit, wrist.acceleration_limit,
                       wrist.lookahead_s, wrist.gravity_compensation),
            std::tuple(500, 15, 28, 15, 0.05F, 1));
}

TEST_F(ExcitedArm, AnotherProcessBrakesFromTheSharedStateWithinTheLimits) {
  constexpr double kPeriodS = 0.002;
  std::vector<ServoState> shared(6);
  Servos driver(source_, shared, kPeriodS);
  driver.Begin(std::vector<float>(6));
  LandfallMotorCommand last =
      driver.Follow(std::vector<LandfallMotorCommand>(6, {3, 0, 0, 1}), 150)[0];
  const LandfallMotorCommand at_stop = last;
  ASSERT_GT(at_stop.velocity, 2);
  Servos guard(source_, shared, kPeriodS);
  for (int step = 0; step < 300; ++step) {
    const LandfallMotorCommand next = guard.Stop(1)[0];
    ASSERT_LE(std::abs(next.velocity - last.velocity), 15.01 * kPeriodS);
    last = next;
  }
  EXPECT_NEAR(last.velocity, 0, 0.02);
  EXPECT_NEAR(last.position - at_stop.position, at_stop.velocity * at_stop.velocity / 30, 0.005);
}

TEST_F(ExcitedArm, RosJointsAreBoundByNameAndAsOldAsTheOldest) {
  const std::array words = {"commands=position", "joints=b:elbow_joint,a:shoulder_pan_joint",
                            "absent=shoulder_lift_joint,wrist_1_joint,wrist_2_joint,wrist_3_joint"};
  Readings readings;
  ros2::Joints joints(Options(words, {"commands", "joints", "absent"}), source_, readings);
  std::array<std::string, 3> texts = {"a", "other", "b"};
  const std::array names = {texts[0].data(), texts[1].data(), texts[2].data()};
  joints.Take({names, std::vector{0.1, 9.0, 0.3}}, 1);
  joints.Take({names, std::vector<double>{0.2, 9.0, NAN}}, 1.1);
  EXPECT_EQ(std::tuple(readings.positions[0], readings.positions[2], readings.joints_at_s),
            std::tuple(0.2F, 0.3F, 1));
  EXPECT_NEAR(readings.velocities[0], 1, 1e-5);
  std::vector<LandfallMotorCommand> commands(6);
  for (size_t i = 0; i < commands.size(); ++i) commands[i].position = readings.positions[i];
  const std::span<const double> values = joints.Values(commands, 2);
  EXPECT_THAT(std::vector(values.begin(), values.end()), testing::ElementsAre(0.3F, 0.2F));
  EXPECT_EQ(joints.moved_absent(), nullptr);
  commands[4].position += 0.01;
  joints.Values(commands, 2);
  EXPECT_STREQ(joints.moved_absent(), "wrist_2_joint");

  // Joint b stands still, far from its command.
  commands[2].position += 0.5;
  EXPECT_FLOAT_EQ(joints.Values(commands, 2.1)[0], 0.8);
  EXPECT_FLOAT_EQ(joints.Values(commands, 2.2)[0], 0.3);
  EXPECT_STREQ(joints.stuck(), "b");
}

TEST(Difference, GivesTheVelocityAtAnyRate) {
  for (const double period_s : {0.001, 0.01, 0.1}) {
    Difference difference;
    EXPECT_EQ(difference.Add(0, 1), 0);
    float velocity = 0;
    for (int step = 1; step < 200; ++step)
      velocity = difference.Add(step * period_s, static_cast<float>(1 - 0.5 * step * period_s));
    EXPECT_NEAR(velocity, -0.5, 1e-4);
  }
}

}  // namespace
}  // namespace landfall::drivers
