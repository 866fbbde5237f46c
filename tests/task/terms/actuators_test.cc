// The wheel's inertia is 0.5 kg m2, and a control step is 20 ms.
#include <cmath>

#include "tests/support/rig.h"

namespace landfall {
namespace {

Rig WheelWith(const std::string& randomizers) {
  return {Rig::Wheel(), {"randomizers={" + randomizers + "}"}};
}

double SpeedAfterASecond(const std::string& randomizers, float torque) {
  return WheelWith(randomizers).Step(torque, 50).joint_velocity[0];
}

TEST(Actuators, EachKindOfTargetIsFollowed) {
  EXPECT_NEAR(SpeedAfterASecond("", 2), 4, 1e-9);
  EXPECT_NEAR(SpeedAfterASecond("", 50), 20, 1e-9) << "the limit";
  Rig by_speed(Rig::Wheel(), {"control={torque_joints: [], velocity_joints: spin}",
                              "observations.actor.joint_pos.joints=spin"});
  EXPECT_NEAR(by_speed.Step(2, 5).joint_velocity[0], 2 * (1 - std::exp(-0.1 * 4 / 0.5)), 0.005);
  Rig by_position(Rig::Wheel(), {"control.torque_joints=[]"});
  EXPECT_NEAR(by_position.Step(0.3F, 200).joint_position[0], 0.3, 1e-4);
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"control.velocity_joints=spin"}),
              FailsWith("velocity_joints too"));
}

TEST(Actuators, StrengthLimitDeadBandAndArmatureActInProportion) {
  EXPECT_NEAR(SpeedAfterASecond("strength_scale: {range: 0.75}", 2), 3, 1e-9);
  EXPECT_NEAR(SpeedAfterASecond("torque_limit_scale: {range: 0.1}", 2), 2, 1e-9);
  EXPECT_NEAR(SpeedAfterASecond("torque_limit_offset_nm: {range: -8.5}", 2), 3, 1e-9);
  EXPECT_NEAR(SpeedAfterASecond("torque_limit_nm: {range: 0.5}", 2), 1, 1e-9);
  EXPECT_NEAR(SpeedAfterASecond("dead_band_nm: {range: 0.5}", -2), -3, 1e-9);
  EXPECT_EQ(SpeedAfterASecond("dead_band_nm: {range: 0.5}", 0.4F), 0);
  EXPECT_NEAR(SpeedAfterASecond("armature_kg_m2: {range: 1.5}", 2), 1, 1e-9);
}

TEST(Actuators, TheTorqueSpeedLineCountsAsSaturation) {
  // 5 N m is on the line from 1 rad/s, which takes 0.1 s.
  Rig rig(Rig::Wheel(),
          {"randomizers.no_load_speed_rad_s.range=2", "measures.torque_saturation={}"});
  rig.Step(5, 20);
  EXPECT_NEAR(rig.Measure(0), 0.75, 0.005);
}

TEST(Actuators, FrictionIsCoulombViscousOrByLoad) {
  EXPECT_NEAR(SpeedAfterASecond("joint_friction_nm: {range: 0.5}", 2), 3, 0.01);
  EXPECT_NEAR(SpeedAfterASecond("joint_friction_nm: {range: 0.5}", 0.4F), 0, 0.002);
  EXPECT_NEAR(SpeedAfterASecond("joint_damping: {range: 1}", 2), 2 * (1 - std::exp(-2)), 0.002);
  EXPECT_NEAR(
      SpeedAfterASecond("joint_friction_nm: {range: 0.5}, load_friction: {range: 0.25}", -2), -2,
      0.01);
}

TEST(Actuators, ALagIsFirstOrder) {
  EXPECT_NEAR(WheelWith("motor_lag_ms: {range: 40}").Step(2, 2).joint_torque[0],
              2 * (1 - std::exp(-1)), 1e-9);
}

TEST(Actuators, ADcMotorFollowsItsLineAfterItsCurrentLimit) {
  Rig motor = WheelWith("no_load_speed_rad_s: {range: 20, stall_ratio: 2}");
  // 10 N m until the line 20 - speed crosses it at 10 rad/s, and then a time constant of 0.5 s.
  EXPECT_NEAR(motor.Step(10, 25).joint_velocity[0], 10, 1e-6);
  EXPECT_NEAR(motor.Step(10, 25).joint_velocity[0], 20 - 10 * std::exp(-1), 0.01);
  EXPECT_EQ(motor.Step(-10).joint_torque[0], -10) << "braking is not held back";
}

TEST(Actuators, HeatFollowsTheSquaredTorque) {
  EXPECT_NEAR(WheelWith("heat_fade: {range: 0.4, time_s: 1}").Step(5, 50).joint_torque[0],
              5 * (1 - 0.4 * 0.25 * (1 - std::exp(-1))), 1e-3);
}

TEST(Actuators, AZeroOffsetFoolsTheServoAndThePolicyAlike) {
  Rig rig(Rig::Wheel(),
          {"control.torque_joints=[]", "randomizers.joint_zero_offset_rad.range=0.05"});
  EXPECT_NEAR(rig.Step(0.3F, 200).joint_position[0], 0.25, 1e-4);
  EXPECT_NEAR(rig.observation()[0], 0.3, 1e-4);
}

TEST(Shaping, AFilterHasItsTimeConstant) {
  Rig rig(Rig::Wheel(), {"control.filter_ms=100"});
  EXPECT_NEAR(rig.Step(2, 5).joint_torque[0], 2 * (1 - std::exp(-1)), 1e-6);
}

TEST(Shaping, ATargetMovesNoFasterThanTheSpeedLimit) {
  // The wheel is too heavy to move, so the torque shows the target.
  Rig rig(Rig::Wheel(), {"control.torque_joints=[]", "robot={kp: 1, kd: 0, speed_limit: 5}",
                         "randomizers.armature_kg_m2.range=1e4"});
  EXPECT_NEAR(rig.Step(1, 3).joint_torque[0], 0.3, 1e-5);
  EXPECT_NEAR(rig.Step(1, 8).joint_torque[0], 1, 1e-5);
  EXPECT_NEAR(rig.Step(-1).joint_torque[0], 0.9, 1e-5);
}

TEST(Shaping, AHistoryIsNewestFirstAndStartsFull) {
  Rig rig(Rig::Wheel(), {"robot.default_pose=0",
                         "observations.actor={joint_pos: null, last_action: {history_s: 0.04}, "
                         "clock: {frequency_hz: 12.5, frames: 2}}"});
  using testing::FloatNear;
  using testing::Pointwise;
  EXPECT_THAT(rig.observation(), Pointwise(FloatNear(1e-6F), {0, 0, 0, 0, 1, 0, 1}));
  for (const float action : {1.0F, 2.0F, 3.0F, 4.0F, 5.0F}) rig.Step(action);
  EXPECT_THAT(rig.observation(), Pointwise(FloatNear(1e-6F), {5, 4, 3, 1, 0, 0, 1}));
}

TEST(Actuators, CoggingHoldsAJointInItsDetentUntilTheTorqueExceedsIt) {
  // The torque is -sin(20 q), so 0.5 N m balances it at q = asin(0.5) / 20.
  const std::string cogging =
      "cogging_nm: {range: 1, cycles: 20, phase_rad: 3.14159265}, joint_damping: {range: 5}";
  EXPECT_NEAR(WheelWith(cogging).Step(0.5F, 200).joint_position[0], std::asin(0.5) / 20, 1e-5);
  EXPECT_GT(WheelWith(cogging).Step(1.5F, 200).joint_position[0], 0.5);
}

TEST(Actuators, ASpringPullsTowardsTheDefaultPose) {
  Rig rig(Rig::Wheel(),
          {"robot.default_pose=0.3",
           "randomizers={joint_spring_nm_rad: {range: 20}, joint_damping: {range: 5}}"});
  EXPECT_NEAR(rig.Step(2, 200).joint_position[0], 0.3 + 2.0 / 20, 1e-5);
}

}  // namespace
}  // namespace landfall
