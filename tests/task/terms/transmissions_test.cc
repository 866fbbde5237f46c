#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "task/rollout/stability.h"
#include "tests/support/rig.h"

namespace landfall {
namespace {

// A link of 0.5 kg m2 behind a rotor of 0.1. The defaults must not reach the added joint.
constexpr const char* kGeared = R"(<mujoco><default><joint armature=".1"/></default><worldbody>
<body><joint name="spin"/><inertial pos="0 0 0" mass="1" diaginertia=".3 .4 .5"/></body></worldbody>
<keyframe><key qpos="1"/></keyframe></mujoco>)";

double Play(const sim::Readings& robot) {
  return robot.encoder_position[0] - robot.joint_position[0];
}

TEST(Transmissions, TheRotorCrossesTheBacklashAloneAndThenDrivesTheLink) {
  Rig rig(kGeared, {"randomizers.backlash_rad.range=0.1"});
  const sim::Readings& robot = rig.Step(0.5, 5);
  EXPECT_NEAR(robot.encoder_position[0], 0.5 * (0.5 / 0.1) * 0.1 * 0.1, 5e-4);
  EXPECT_NEAR(robot.joint_position[0], 0, 1e-9);
  const double forwards = Play(rig.Step(0.5, 45));
  EXPECT_NEAR(robot.joint_velocity[0], 0.5 / 0.6, 1e-3);
  EXPECT_NEAR(forwards - Play(rig.Step(-0.5, 50)), 0.1, 1e-4);
}

TEST(Transmissions, ACableStretchesUnderLoadAndRingsAtItsFrequency) {
  Rig damped(kGeared, {"randomizers.cable_stiffness_nm_rad={range: 200, damping_ms: 20}"});
  // The link takes five sixths of the torque.
  EXPECT_NEAR(Play(damped.Step(6, 100)), 5.0 / 200, 1e-6);
  // With the reduced inertia of 1/12, a period of 0.2 s.
  const double stiffness = std::pow(2 * std::numbers::pi / 0.2, 2) / 12;
  Rig ringing(
      kGeared,
      {absl::StrCat("randomizers.cable_stiffness_nm_rad={damping_ms: 0, range: ", stiffness, "}")});
  EXPECT_NEAR(Play(ringing.Step(6, 5)), 2 * 5 / stiffness, 1e-4);
  EXPECT_NEAR(Play(ringing.Step(6, 5)), 0, 1e-4);
}

TEST(Transmissions, RefuseWhatCannotWork) {
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"randomizers.backlash_rad.range=0.1"}),
              FailsWith("armature"));
  EXPECT_THAT(
      Rig::Load(kGeared,
                {"randomizers={backlash_rad: {range: 0}, cable_stiffness_nm_rad: {range: 9}}"}),
      FailsWith("'spin', which has backlash or a cable already"));
  task::Environment stiff(
      Rig::Load(kGeared, {"randomizers.cable_stiffness_nm_rad={range: 1e6, damping_ms: 0}"})
          .value());
  EXPECT_NEAR(rollout::WorstIntegrationLoad(stiff), 1e6 * 1e-6 * 12 / 4, 1e-6);
}

std::string Tumbling(double scale) {
  return absl::StrCat(R"(<mujoco><worldbody><geom type="plane" size="1 1 1"/>
<body name="thing" pos="0 0 .5" euler="20 30 0"><freejoint/><geom type="box" mass="1" size=")",
                      .1 * scale, " ", .05 * scale, " ", .02 * scale, R"("/><geom mass="2" size=")",
                      .04 * scale, R"(" pos=")", .1 * scale, " 0 ", .03 * scale, R"("/></body>
<body name="wheel" pos="9 0 9"><joint name="spin"/><geom size=".1"/><body name="hub"/></body></worldbody></mujoco>)");
}

TEST(Sizes, AScaledObjectTumblesLikeOneCompiledAtThatSize) {
  Rig scaled(Tumbling(1), {"randomizers.size_scale={range: 2.5, bodies: thing}"});
  Rig compiled(Tumbling(2.5), {"physics.disable=[midphase]"});
  scaled.Step(0, 40);
  compiled.Step(0, 40);
  ASSERT_GT(compiled.data().ncon, 0);
  for (int i = 0; i < 7; ++i) EXPECT_NEAR(scaled.data().qpos[i], compiled.data().qpos[i], 1e-6);
  EXPECT_THAT(Rig::Load(Tumbling(1), {"randomizers.size_scale={range: 2, bodies: wheel}"}),
              FailsWith("no children, unlike 'wheel'"));
}

}  // namespace
}  // namespace landfall
