#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "common/base/random.h"
#include "tests/runtime/bench.h"

namespace landfall {
namespace {

constexpr double kPeriodS = 0.02;

LandfallRuntime* Open(const LandfallJoint& joint, bool floats, float limit_scale = 1,
                      float soft_start_s = 0) {
  LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
  options.limit_scale = limit_scale;
  options.soft_start_s = soft_start_s;
  return landfall_open_joints(&joint, 1, kPeriodS, floats ? 1 : 0, &options, nullptr, 0);
}

TEST(Safety, TheSoftStartLeadsFromTheMeasuredPoseToTheDefault) {
  Bench bench(Open(kKnee, true, 1, 2));
  bench.readings["joint_pos"] = {0.4};
  bench.readings["joint_target"] = {-1};
  bench.Step(2);
  EXPECT_EQ(bench.commands[0].kp, 0);
  EXPECT_EQ(bench.Follow(1), LANDFALL_STATE_STARTING);
  EXPECT_FLOAT_EQ(bench.commands[0].position, 0.4);
  bench.Follow(50);
  EXPECT_NEAR(bench.commands[0].position, 0.2, 1e-5);
  EXPECT_EQ(bench.Follow(49), LANDFALL_STATE_STARTING);
  EXPECT_NEAR(bench.commands[0].position, 0, 1e-3);
  EXPECT_EQ(bench.Step(2), LANDFALL_STATE_RUNNING);
}

TEST(Safety, AFarPoseMakesTheSoftStartLongerRatherThanFaster) {
  Bench bench(Open(kKnee, true, 0.1, 0.1));
  bench.readings["joint_pos"] = {1};
  // 1.5 x 1 rad / (0.1 x 4 rad/s)
  bench.PowerOn();
  EXPECT_EQ(bench.Follow(186), LANDFALL_STATE_STARTING);
  EXPECT_EQ(bench.Step(2), LANDFALL_STATE_RUNNING);
}

TEST(Safety, TargetsKeepThePositionSpeedAndTorqueLimitsAtAnyScale) {
  Random random(1);
  for (const float scale : {1.0F, 0.25F}) {
    Bench bench(Open(kKnee, true, scale));
    float position = 0;
    double fastest = 0;
    bench.PowerOn();
    // A joint that follows.
    for (int step = 0; step < 2000; ++step) {
      if (step % 150 == 0)
        bench.readings["joint_target"] = {static_cast<float>(random.Uniform(-3, 3))};
      ASSERT_EQ(bench.Step(), LANDFALL_STATE_RUNNING);
      fastest = std::max(fastest, std::abs(bench.commands[0].position - position) / kPeriodS);
      bench.readings["joint_pos"] = {position = bench.commands[0].position};
      ASSERT_LE(std::abs(position), 1);
    }
    EXPECT_NEAR(fastest, 4 * scale, 1e-3);
    // One that is blocked, while it swings back.
    bench.readings = {{"joint_pos", {0}},
                      {"joint_vel", {-1}},
                      {"joint_target", {1}},
                      {"base_quat", {1, 0, 0, 0}}};
    landfall_reset(bench.runtime);
    // Its encoder is alive.
    for (int step = 0; step < 100; ++step) {
      bench.readings["joint_pos"] = {1e-6F * static_cast<float>(step % 2)};
      bench.Step();
    }
    EXPECT_NEAR(100 * bench.commands[0].position + 2, 50 * scale, 1e-3);
    EXPECT_EQ(bench.commands[0].torque_limit, 50 * scale);
  }
}

TEST(Safety, TorqueAndVelocityTargetsAreScaledToo) {
  LandfallJoint joint = kKnee;
  for (const LandfallMode mode : {LANDFALL_MODE_VELOCITY, LANDFALL_MODE_TORQUE}) {
    joint.mode = mode;
    Bench bench(Open(joint, true, 0.5));
    bench.readings["joint_target"] = {-1000};
    bench.PowerOn();
    EXPECT_EQ(bench.commands[0].velocity, mode == LANDFALL_MODE_VELOCITY ? -2 : 0);
    EXPECT_EQ(bench.commands[0].torque, mode == LANDFALL_MODE_TORQUE ? -25 : 0);
    EXPECT_EQ(bench.commands[0].kp, 0);
  }
}

TEST(Safety, EachRuleStopsTheLegsAndTheStopLastsUntilAReset) {
  const auto set = [](const char* name, std::vector<float> values) {
    return [name, values = std::move(values)](Bench& bench) { bench.readings[name] = values; };
  };
  const std::vector<std::pair<std::string, std::function<void(Bench&)>>> faults = {
      {"requested", [](Bench& bench) { landfall_stop(bench.runtime); }},
      {"not_finite", set("joint_vel", {NAN})},
      {"not_finite", set("joint_target", {INFINITY})},
      {"late_input",
       [](Bench& bench) {
         bench.readings.erase("base_quat");
         bench.Step(3);
       }},
      {"late_step", [](Bench& bench) { bench.time_s += 0.3; }},
      {"late_step", [](Bench& bench) { bench.time_s -= 1; }},
      {"wrong_rate",
       [](Bench& bench) {
         for (int i = 0; i < 20; ++i, bench.time_s -= kPeriodS / 2) bench.Step();
       }},
      {"bad_orientation", set("base_quat", {0, 0, 0, 0})},
      // 62 degrees.
      {"tilt", set("base_quat", {0.857, 0, 0.515, 0})},
      {"position", set("joint_pos", {1.16})},
      {"speed", set("joint_vel", {-6.3})},
      {"jump", set("joint_pos", {0.6})},
      {"frozen",
       [](Bench& bench) {
         bench.has_noise = false;
         bench.Step(4);
       }},
  };
  for (const auto& [reason, cause] : faults) {
    Bench bench(Open(kKnee, true));
    bench.has_noise = true;
    // Just within every limit, at 58 degrees.
    const auto healthy = bench.readings = {{"joint_pos", {1.14}},
                                           {"joint_vel", {6.1}},
                                           {"joint_target", {0}},
                                           {"base_quat", {0, 0.485, 0, 0.875}}};
    ASSERT_EQ(bench.Step(5), LANDFALL_STATE_RUNNING) << landfall_stop_message(bench.runtime);
    cause(bench);
    bench.Step(4);
    bench.readings = healthy;
    EXPECT_EQ(bench.Step(50), LANDFALL_STATE_STOPPED) << reason;
    EXPECT_EQ(bench.reason(), reason);
    EXPECT_THAT(bench.commands[0],
                testing::FieldsAre(testing::Not(testing::IsNan()), 0, 0, 0, 8, 50));
    landfall_reset(bench.runtime);
    EXPECT_EQ(bench.PowerOn(), LANDFALL_STATE_RUNNING) << reason;
  }
}

TEST(Safety, OneStallIsRiddenOutAndASecondBringsTheRobotToRest) {
  Bench bench(Open(kKnee, true));
  bench.Step(5);
  for (const LandfallPhase phase : {LANDFALL_PHASE_RUNNING, LANDFALL_PHASE_COMING_TO_REST}) {
    bench.time_s += 0.065;
    bench.Step();
    EXPECT_EQ(landfall_phase(bench.runtime), phase);
    EXPECT_GT(bench.commands[0].kp, 99);
    EXPECT_THAT(phase == LANDFALL_PHASE_RUNNING ? landfall_warning(bench.runtime)
                                                : landfall_stop_message(bench.runtime),
                testing::HasSubstr("85.0 ms"));
    bench.Step(50);
  }
  EXPECT_EQ(bench.Step(400), LANDFALL_STATE_STOPPED);
  EXPECT_EQ(bench.reason(), "late_step");
}

TEST(Safety, AReadingMayBeLateOnceButNotAgain) {
  Bench bench(Open(kKnee, true));
  bench.Step(5);
  const std::vector<float> upright = bench.readings["base_quat"];
  for (const LandfallState state : {LANDFALL_STATE_RUNNING, LANDFALL_STATE_STOPPED}) {
    bench.readings.erase("base_quat");
    bench.Step(4);
    bench.readings["base_quat"] = upright;
    EXPECT_EQ(bench.Step(50), state);
  }
  EXPECT_EQ(bench.reason(), "late_input");
}

TEST(Safety, AServoAtRestMayRepeatItsReading) {
  Bench bench(Open(kKnee, false));
  bench.readings["joint_pos"] = bench.readings["joint_target"] = {0.3};
  EXPECT_EQ(bench.Step(1000), LANDFALL_STATE_RUNNING) << bench.reason();
  bench.readings["joint_target"] = {0.5};
  EXPECT_EQ(bench.Step(4), LANDFALL_STATE_RUNNING) << "it had no time to respond";
  bench.Step(6);
  EXPECT_EQ(bench.reason(), "frozen");
}

TEST(Safety, AnArmSlowsToAHold) {
  LandfallJoint joint = kKnee;
  joint.speed_limit = 1;
  joint.acceleration_limit = 2;
  Bench bench(Open(joint, false));
  bench.readings["joint_target"] = {1};
  bench.Follow(12);
  bench.readings["joint_pos"] = {NAN};
  float last = bench.commands[0].position;
  for (int step = 1; step <= 40; ++step) {
    ASSERT_EQ(bench.Step(), LANDFALL_STATE_STOPPED);
    EXPECT_NEAR((bench.commands[0].position - last) / kPeriodS,
                std::max(0.0, 1 - 2 * step * kPeriodS), 1e-3);
    last = bench.commands[0].position;
  }
  EXPECT_EQ(bench.commands[0].kp, 100);
}

TEST(Safety, ABumpBeforeAStopIsNotCarriedOn) {
  Bench bench(Open(kKnee, false));
  bench.Step(5);
  for (const float position : {0.2F, 0.4F, 0.6F, 0.8F}) {
    bench.readings["joint_pos"] = {position};
    bench.Step();
  }
  const float yielded = bench.commands[0].position;
  EXPECT_FLOAT_EQ(yielded, 0.3);
  landfall_stop(bench.runtime);
  bench.Step(50);
  EXPECT_EQ(bench.commands[0].position, yielded);
}

TEST(Safety, AnInterpolatedArmStopsWhereItCanAndHoldsThroughAFailedRestart) {
  LandfallJoint joint = kKnee;
  joint.lookahead_s = 0.03;
  joint.acceleration_limit = 10;
  Bench bench(Open(joint, false));
  bench.readings = {{"joint_pos", {0.1}}, {"joint_vel", {1}}, {"joint_target", {1}}};
  bench.Step(5);
  bench.readings["joint_pos"] = {NAN};
  for (int restart = 0; restart < 2; ++restart) {
    ASSERT_EQ(bench.Step(3), LANDFALL_STATE_STOPPED);
    EXPECT_FLOAT_EQ(bench.commands[0].position, 0.1 + 1.0 / (2 * 10));
    EXPECT_EQ(bench.commands[0].kp, 100);
    landfall_reset(bench.runtime);
  }
  bench.readings = {{"joint_pos", {0}}, {"joint_vel", {0}}, {"joint_target", {1}}};
  bench.has_noise = true;
  bench.Step();
  EXPECT_EQ(bench.commands[0].kp, 100) << "it let go while it checked the readings";
  EXPECT_EQ(bench.Step(26), LANDFALL_STATE_RUNNING);
  bench.Step(10);
  EXPECT_EQ(bench.reason(), "blocked");
  EXPECT_NEAR(bench.commands[0].position, 0, 1e-5);
}

TEST(Safety, AnInterpolatedJointKeepsItsLoadThroughAStop) {
  for (const float acceleration_limit : {10.0F, INFINITY}) {
    LandfallJoint joint = kKnee;
    joint.lookahead_s = 0.03;
    joint.acceleration_limit = acceleration_limit;
    Bench bench(Open(joint, false));
    bench.has_noise = true;
    bench.readings["joint_target"] = {0.05};
    ASSERT_EQ(bench.Step(50), LANDFALL_STATE_RUNNING);
    landfall_stop(bench.runtime);
    bench.Step(5);
    EXPECT_NEAR(bench.commands[0].position, 0.05, 1e-3);
  }
}

TEST(Safety, AStopDoesNotSendASlowedJointOnToItsFarTarget) {
  LandfallJoint joint = kKnee;
  joint.lookahead_s = 0.03;
  Bench bench(Open(joint, false));
  bench.has_noise = true;
  bench.readings = {{"joint_pos", {0}}, {"joint_vel", {0.08}}, {"joint_target", {0.9}}};
  ASSERT_EQ(bench.Step(50), LANDFALL_STATE_RUNNING);
  ASSERT_NEAR(bench.commands[0].position, 0.9, 1e-3);
  landfall_stop(bench.runtime);
  bench.Step();
  EXPECT_NEAR(bench.commands[0].position, 50.0 / 100, 0.01) << "the torque limit over kp";
}

TEST(Safety, AJammedArmIsStoppedOnATrajectoryAndPushesNoLonger) {
  Bench bench(Open(kKnee, false));
  bench.has_noise = true;
  bench.readings["joint_target"] = {1};
  bench.Step(15);
  EXPECT_NEAR(bench.commands[0].position, 50.0 / 100, 1e-4) << "it pushes at its torque limit";
  bench.Step(25);
  EXPECT_EQ(bench.reason(), "blocked");
  EXPECT_NEAR(bench.commands[0].position, 0, 1e-4);
  EXPECT_EQ(bench.commands[0].kp, 100);
}

TEST(Safety, AFarArmOrAJointThatIsATurnOffIsNotPowered) {
  LandfallJoint endless = kKnee;
  endless.lower_limit = -INFINITY;
  endless.upper_limit = INFINITY;
  for (const auto& [floats, position, reason] : {std::tuple(false, 0.9F, ""),
                                                 {false, 1.1F, "start_pose"},
                                                 {true, 3.0F, ""},
                                                 {true, 6.2F, "start_pose"}}) {
    Bench bench(Open(endless, floats, 1, 2));
    bench.readings["joint_pos"] = {position};
    bench.PowerOn();
    EXPECT_EQ(bench.reason(), reason) << position;
    EXPECT_EQ(bench.commands[0].kp > 0, bench.reason().empty());
  }
}

TEST(Safety, AnArmThatNeverHadAGoodReadingIsNotPulledAnywhere) {
  Bench bench(Open(kKnee, false));
  bench.readings.erase("joint_pos");
  EXPECT_EQ(bench.Step(), LANDFALL_STATE_STOPPED);
  EXPECT_EQ(bench.reason(), "missing_input");
  EXPECT_EQ(bench.commands[0].kp, 0);
}

TEST(Safety, AStopCutsRotorsButKeepsAGrip) {
  LandfallJoint actuator = kKnee;
  actuator.mode = LANDFALL_MODE_ACTUATOR;
  for (const bool floats : {true, false}) {
    Bench bench(Open(actuator, floats));
    bench.readings["joint_target"] = {0.5};
    bench.PowerOn();
    landfall_stop(bench.runtime);
    bench.Step();
    EXPECT_EQ(bench.commands[0].torque, floats ? 0 : 0.5);
  }
}

}  // namespace
}  // namespace landfall
