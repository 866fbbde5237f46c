#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/engine/bullet/differences.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

std::vector<double> Positions(const Rig& rig) {
  return {rig.data().qpos, rig.data().qpos + rig.model().nq};
}

class InEachEngine : public testing::TestWithParam<EngineKind> {};
INSTANTIATE_TEST_SUITE_P(Engines, InEachEngine,
                         testing::Values(EngineKind::kMujoco, EngineKind::kBullet),
                         [](const auto& test) { return test.index == 0 ? "Mujoco" : "Bullet"; });

// Semi-implicit Euler falls by g dt^2 n (n + 1) / 2.
TEST_P(InEachEngine, ABodyFallsFreely) {
  Rig rig(Rig::Block("", R"(type="box" size=".2 .1 .02" pos=".1 0 10")"), {}, GetParam());
  EXPECT_NEAR(rig.Step(0, 50).base_position[2], -9.81 * 1e-6 * 1000 * 1001 / 2, 1e-9);
}

// Small swings have the period 2 pi sqrt((I + m l^2 + armature) / (m g l)).
TEST_P(InEachEngine, APendulumWithArmatureKeepsItsPeriod) {
  Rig rig(
      R"(<mujoco><worldbody><body pos="0 0 1" euler="0 0 40"><joint name="spin" axis="0 1 0" armature=".3"/>
      <inertial pos="0 0 -.5" mass="2" diaginertia=".1 .1 .1"/></body></worldbody></mujoco>)",
      {"robot.default_pose=0.02"}, GetParam());
  EXPECT_NEAR(rig.Step(0, 100).joint_position[0], 0.02 * std::cos(2 * std::sqrt(9.81 / 0.9)), 5e-5);
}

TEST_P(InEachEngine, JointFrictionHoldsAndThenSubtracts) {
  Rig rig(Rig::Wheel(), {"randomizers.joint_friction_nm.range=2", "robot.armature_kg_m2=1.5"},
          GetParam());
  EXPECT_NEAR(rig.Step(1, 10).joint_velocity[0], 0, 1e-2);
  EXPECT_NEAR(rig.Step(6, 50).joint_velocity[0], (6 - 2) / (0.5 + 1.5), 2e-2);
}

TEST_P(InEachEngine, ABlockSlidesAgainstItsDrawnFriction) {
  Rig rig(Rig::Block(),
          {"randomizers={friction: {range: 0.3}, force_n: {range: 10}}",
           "measures={peak_force_weights: {}}"},
          GetParam());
  const Vector3 velocity = rig.Step(0, 50).base_linear_velocity;
  EXPECT_NEAR(std::hypot(velocity[0], velocity[1]), 10.0 / 2 - 0.3 * 9.81, 0.1);
}

TEST_P(InEachEngine, AHeldCubeDoesNotSlip) {
  const auto task = TaskOf("configs/panda_lift.yaml",
                           {"events=null", "terminations=null", "randomizers.box_mass_kg.range=0.3",
                            "randomizers.friction.range=0.6", "observations.critic.touch=null"});
  task::Environment environment(task, GetParam());
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 1000}, task->Stage(0));
  const MutablePhysics physics = environment.simulator().physics();
  const auto act = [&](const Vector3& goal, float grip, int steps) {
    for (int step = 0; step < steps; ++step) {
      const Vector3 tool = task->world.robot.tool->PoseIn(physics.data).position;
      std::array<float, 4> action = {0, 0, 0, grip};
      for (int i = 0; i < 3; ++i) action[i] = static_cast<float>(6 * (goal[i] - tool[i]));
      ASSERT_EQ(environment.Step(state, action).outcome, StepOutcome::kContinued);
    }
  };
  const double* cube =
      &physics.data.xpos[ptrdiff_t{3} * mj_name2id(&physics.model, mjOBJ_BODY, "box")];
  const auto below_tool = [&] {
    return task->world.robot.tool->PoseIn(physics.data).position[2] - cube[2];
  };
  act({0.5, 0, 0.12}, 1, 60);
  act({0.5, 0, 0.02}, 1, 60);
  act({0.5, 0, 0.02}, -1, 30);
  act({0.5, 0, 0.2}, -1, 60);
  const double before = below_tool();
  act({0.5, 0, 0.2}, -1, 150);
  EXPECT_GT(cube[2], 0.15);
  EXPECT_NEAR(below_tool(), before, 1e-3);
}

TEST(Bullet, FollowsMujocoThroughEveryKindOfJointAndForce) {
  const std::string model =
      R"(<mujoco><option density="1.2"/><default><geom type="box" size=".1 .05 .03" pos=".1 .02 0" euler="10 20 30" contype="0"/></default>
    <worldbody><body pos="0 0 1" euler="20 0 10"><freejoint/><geom/>
      <body pos=".2 0 0" euler="0 30 0"><joint type="slide" axis="1 1 0" stiffness="50" ref=".1"/><joint name="spin" pos="0 .1 0" armature=".02" damping=".1"/><geom/>
        <body pos=".1 .1 0"><geom/><body pos="0 .2 0" euler="5 5 5"><joint type="ball" pos=".02 0 0" damping=".01"/><geom/></body></body></body>
    </body></worldbody></mujoco>)";
  const Words settings = {"physics.timestep_ms=0.1", "robot.joints=[spin]",
                          "randomizers={force_n: {range: 3}, mass_scale: {range: 1.3}}"};
  Rig mujoco(model, settings);
  Rig bullet(model, settings, EngineKind::kBullet);
  for (Rig* rig : {&mujoco, &bullet}) rig->Step(0.5, 25);
  EXPECT_GT(std::abs(mujoco.Step(0, 0).joint_position[0]), 0.5);
  EXPECT_THAT(Positions(bullet), Pointwise(DoubleNear(2e-3), Positions(mujoco)));
}

struct Stance {
  double height_m;
  std::vector<double> joints;
  double weights;
};

Stance Stand(const std::string& config, EngineKind engine, const std::string& model) {
  const auto task = TaskOf(config, {"events.reset_joints=null", "robot.model=" + model});
  task::Environment environment(task, engine);
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(2), .step_limit = 1000, .audited = true},
                    task->Stage(0));
  for (int step = 0; step < 100; ++step) environment.Step(state, std::vector<float>(12));
  const Readings& readings = environment.simulator().readings();
  EXPECT_TRUE(std::ranges::all_of(readings.feet, &FootReading::touching));
  return {readings.base_height_m, readings.joint_position,
          readings.contact_peaks.force_n /
              (9.81 * mj_getTotalmass(&environment.simulator().physics().model))};
}

// Under MuJoCo's usual soft friction the feet creep apart, so they agree closely only with a stiff
// one.
TEST(Bullet, TheGo2StandsAsInMujoco) {
  const TempFolder temp;
  const std::string shipped = "configs/robots/go2/go2.xml";
  const std::string stiff = temp.Write(
      "go2.xml",
      absl::StrReplaceAll(Contents(shipped),
                          {{"<size ", R"(<option cone="elliptic" impratio="1000"/><size )"}}));
  for (const auto& [config, model, height_m, angle] :
       {std::tuple(kGo2Walk, stiff, 3e-3, 0.03),
        std::tuple("configs/go2_rough.yaml", stiff, 3e-3, 0.03),
        std::tuple(kGo2Walk, shipped, 12e-3, 0.1)}) {
    const Stance mujoco = Stand(config, EngineKind::kMujoco, model);
    const Stance bullet = Stand(config, EngineKind::kBullet, model);
    EXPECT_NEAR(bullet.height_m, mujoco.height_m, height_m) << config;
    EXPECT_THAT(bullet.joints, Pointwise(DoubleNear(angle), mujoco.joints)) << config;
    EXPECT_NEAR(bullet.weights, 1, 0.02) << config;
  }
}

TEST(Bullet, ListsWhatItLacks) {
  EXPECT_EQ(bullet::Differences(TaskOf("configs/panda_lift.yaml")->world).size(), 1);
  const auto task = Rig::Load(Rig::Block(R"(<equality><weld name="glue" body1="block"/></equality>
      <tendon><fixed name="rope" range="-1 1"><joint joint="spin" coef="1"/></fixed></tendon>)"),
                              {})
                        .value();
  EXPECT_THAT(
      bullet::Differences(task->world),
      testing::AllOf(Contains(HasSubstr("left out: 'glue'")), Contains(HasSubstr("'rope'"))));
}

TEST(Bullet, ListsFeaturesThatItNeverHeardOf) {
  const std::string cases = "tests/data/models/bullet_gaps/";
  EXPECT_THAT(
      bullet::Differences(TaskOf(cases + "delay.yaml", {"robot.actuators=[m1, m2]"})->world),
      Contains(testing::AllOf(HasSubstr("actuator_delay"), testing::EndsWith(": 'm1', 'm2'."))));
  EXPECT_THAT(bullet::Differences(TaskOf(cases + "belt.yaml")->world),
              Contains(testing::AllOf(HasSubstr("surfacevel"), HasSubstr("'belt'"))));
  const auto task =
      Rig::Load(Rig::Block(R"(<option><flag limit="disable" override="enable"/></option>)",
                           R"(type="box" size=".2 .2 .02" adhesion="3")"),
                {})
          .value();
  EXPECT_THAT(bullet::Differences(task->world),
              testing::AllOf(Contains(HasSubstr("geom_adhesion")),
                             Contains(HasSubstr(R"(limit="disable", override="enable")"))));
}

TEST(Bullet, ImplementsEveryFieldThatAShippedExperimentUses) {
  for (const auto& file : std::filesystem::directory_iterator("configs")) {
    if (file.path().extension() != ".yaml") continue;
    EXPECT_THAT(bullet::Differences(TaskOf(file.path())->world),
                testing::Each(testing::Not(HasSubstr("not implemented"))))
        << file.path();
  }
}

}  // namespace
}  // namespace landfall::sim
