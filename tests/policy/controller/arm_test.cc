#include <algorithm>
#include <cmath>

#include "common/base/random.h"
#include "policy/controller/interpolator.h"
#include "policy/file/policy_file.h"
#include "policy/graph/chain.h"
#include "sim/model/handles.h"
#include "tests/support/fixtures.h"

namespace landfall::policy {
namespace {

constexpr const char* kUr5e = "configs/ur5e_reach.yaml";
constexpr const char* kPanda = "configs/panda_reach.yaml";

auto IsNear(const Vector& expected, float tolerance) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}

TEST(Chain, TheShippedArmsHaveTheirMakersDimensions) {
  // From the published lengths: a2 + a3, d4 + d6 and d1 - d5; and the Panda's flange less the hand.
  EXPECT_THAT(Chain(TaskOf(kUr5e)->actor.spec.tool, std::vector<float>(6)).tool().position,
              IsNear({0.8172, 0.2329, 0.0628}, 0.001));
  EXPECT_THAT(Chain(TaskOf(kPanda)->actor.spec.tool, std::vector<float>(8)).tool().position,
              IsNear({0.088, 0, 0.926 - 0.1034}, 1e-5));
}

TEST(Chain, AgreesWithMujocoInRandomPoses) {
  for (const char* file : {kUr5e, kPanda}) {
    const auto task = TaskOf(file);
    const sim::Robot& robot = task->world.robot;
    const sim::DataPtr data(mj_makeData(task->world.model.get()));
    Random random(1);
    for (int trial = 0; trial < 50; ++trial) {
      std::vector<float> positions;
      for (const int index : robot.position_indices)
        data->qpos[index] = positions.emplace_back(random.Uniform(-3, 3));
      mj_kinematics(task->world.model.get(), data.get());
      const sim::FrameReading expected = robot.tool.value_or(sim::Frame{}).PoseIn(*data);
      const Pose pose = Chain(robot.chain, positions).tool();
      double alignment = 0;
      for (size_t i = 0; i < 4; ++i) alignment += pose.orientation[i] * expected.quaternion[i];
      ASSERT_NEAR(std::abs(alignment), 1, 1e-5);
      for (size_t i = 0; i < 3; ++i) ASSERT_NEAR(pose.position[i], expected.position[i], 1e-5);
    }
  }
}

// A controller whose robot follows its targets at once, unless it is stuck.
class Follower {
 public:
  Follower(const char* file, Words settings)
      : controller_(SpecOf(file, std::move(settings))), memory_(controller_.memory_size()) {
    for (const JointSpec& joint : controller_.spec().joints)
      positions.push_back(joint.default_position + 0.01F);
  }

  std::vector<float> Step(std::vector<float> action, int steps = 1, bool stuck = false) {
    std::vector<float> targets(positions.size());
    for (int step = 0; step < steps; ++step) {
      std::vector<float> inputs = positions;
      inputs.resize(controller_.input_size(), 0.5);
      observation.resize(controller_.observation_size());
      controller_.Observe(inputs, memory_, observation);
      controller_.Act(action, memory_, targets);
      if (!stuck) positions = targets;
    }
    return targets;
  }

  [[nodiscard]] Pose Tool() const { return Chain(controller_.spec().tool, positions).tool(); }

  std::vector<float> positions;
  std::vector<float> observation;

 private:
  static ControllerSpec SpecOf(const char* file, Words settings) {
    settings.insert(settings.end(), {"control.filter_ms=0", "control.tool_damping=0.001"});
    // Through the file's format, which must keep all of it.
    return DecodeController(EncodeController(TaskOf(file, settings)->actor.spec))
        .value_or(ControllerSpec{});
  }

  Controller controller_;
  std::vector<float> memory_;
};

TEST(ToolSteps, MoveAndTurnTheToolFromWhereTheRobotIs) {
  Follower arm(kPanda, {});
  const Pose start = arm.Tool();
  arm.Step({0.1, -0.2, 0.1, 0, 0.1, 0.2, 0}, 20);
  EXPECT_THAT(Difference(arm.Tool().position, start.position), IsNear({0.04, -0.08, 0.04}, 1e-3));
  EXPECT_THAT(Turn(start.orientation, arm.Tool().orientation), IsNear({0, 0.12, 0.24}, 2e-3));
}

TEST(ToolSteps, CanHoldTheDefaultOrientation) {
  Follower arm(kUr5e, {"control.tool_rotation=held"});
  arm.Step({0.3, 0.3, -0.3}, 30);
  EXPECT_THAT(Rotated(arm.Tool().orientation, {0, 0, 1}), IsNear({0, 0, -1}, 1e-3));
}

TEST(JointSteps, AddUpButNeverLeadAStuckJointByMuch) {
  Follower arm(kUr5e, {"control={actions: joint_steps, action_scale: 0.05, max_lead: 0.3}"});
  EXPECT_NEAR(arm.Step({1, 0, 0, 0, 0, 0}, 4)[0], 0.21, 1e-6);
  EXPECT_NEAR(arm.Step({1, 0, 0, 0, 0, 0}, 50, /*stuck=*/true)[0], 0.51, 1e-6);
  EXPECT_NEAR(arm.observation[12], 0.3, 1e-6) << "target_lead";
}

TEST(Places, AreSeenFromTheTool) {
  Follower arm(kUr5e, {"observations.actor.offset.knee_m=0"});
  arm.Step(std::vector<float>(6));
  // The command's values are all 0.5, and the offset follows four terms of 6.
  EXPECT_THAT(std::span(arm.observation).subspan(24, 3),
              IsNear(Difference({0.5, 0.5, 0.5}, arm.Tool().position), 1e-6));
}

TEST(Controller, RefusesAChainThatDoesNotFit) {
  const ControllerSpec good = TaskOf(kUr5e)->actor.spec;
  ASSERT_TRUE(Controller::IsValid(good));
  for (const auto apply_noise : std::initializer_list<void (*)(ControllerSpec&)>{
           [](ControllerSpec& spec) { spec.tool.links[0].joint = 6; },
           [](ControllerSpec& spec) { spec.tool.links[0].joint = 1; },
           [](ControllerSpec& spec) { spec.tool.links.clear(); },
           [](ControllerSpec& spec) { spec.joint_input = -1; },
           [](ControllerSpec& spec) { spec.joint_input = 2; },
           [](ControllerSpec& spec) { spec.features.back().other = -9; }}) {
    ControllerSpec spec = good;
    apply_noise(spec);
    EXPECT_FALSE(Controller::IsValid(spec));
  }
}

TEST(Interpolator, KeepsEveryLimitAndArrives) {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const JointSpec joint{.speed_limit = static_cast<float>(random.Uniform(0.5, 3)),
                          .lookahead_s = static_cast<float>(random.Uniform(0.005, 0.1)),
                          .acceleration_limit = static_cast<float>(random.Uniform(3, 20)),
                          .jerk_limit = static_cast<float>(random.Uniform(300, 10000))};
    const double period = trial % 2 == 0 ? 0.001 : 0.004;
    Setpoint setpoint{};
    std::vector<double> path(3);
    double target = 0;
    for (int step = 0; step * period < 12; ++step) {
      if (step * period < 4 && random.Uniform() < 8 * period) target = random.Uniform(-1, 1);
      Interpolate(joint, target, period, setpoint);
      path.push_back(setpoint.position);
      // By differences of the positions, which are all that a robot sees.
      const double* p = &path[path.size() - 4];
      ASSERT_LE(std::abs(p[3] - p[2]) / period, joint.speed_limit * (1 + 1e-6));
      ASSERT_LE(std::abs(p[3] - 2 * p[2] + p[1]) / std::pow(period, 2),
                joint.acceleration_limit * (1 + 1e-6));
      ASSERT_LE(std::abs(p[3] - 3 * p[2] + 3 * p[1] - p[0]) / std::pow(period, 3),
                joint.jerk_limit * (1 + 1e-6));
    }
    EXPECT_NEAR(setpoint.position, target, 1e-6);
  }
}

TEST(Interpolator, TrailsARampByTheLookAhead) {
  Setpoint setpoint{};
  for (int step = 0; step < 2000; ++step)
    Interpolate({.lookahead_s = 0.1}, 0.001 * step, 0.001, setpoint);
  EXPECT_NEAR(setpoint.position, 1.9, 1e-4);
}

}  // namespace
}  // namespace landfall::policy
