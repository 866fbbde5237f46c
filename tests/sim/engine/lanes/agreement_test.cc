// The lanes engine against MuJoCo itself.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/models/lanes_comparison.h"
#include "tests/sim/engine/lanes/random_model.h"
#include "tests/support/fixtures.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

StepErrors OnRandomModels(int count, bool has_searches, double x_m) {
  StepErrors all;
  for (int seed = 0; seed < count; ++seed) {
    const std::string xml = RandomModel(seed, has_searches, x_m).Xml();
    const auto task = Rig::Load(xml, {"physics={engine: lanes, timestep_ms: 4}",
                                      "robot={joints: spin, self_collision: true}"});
    if (!task.ok()) {
      ADD_FAILURE() << task.status() << xml;
      continue;
    }
    const StepErrors own = CompareSteps(*task, {.states = 500, .noise = {3}});
    EXPECT_EQ(own.unexplained(), 0) << "seed " << seed << ": " << own.Summary();
    all.Add(own);
  }
  EXPECT_GT(all.contacts, std::ssize(all.errors));
  return all;
}

TEST(Lanes, AStepIsMujocosOnRandomModels) {
  EXPECT_LT(OnRandomModels(60, /*has_searches=*/false, 0).Quantile(0.999), StepErrors::kTolerance);
}

TEST(Lanes, AStepIsMujocosAKilometreFromTheOrigin) {
  EXPECT_LT(OnRandomModels(20, /*has_searches=*/false, 1000).Quantile(0.999),
            StepErrors::kTolerance);
}

// MuJoCo's search stops within a tolerance, so its own contact points move with the rounding.
TEST(Lanes, PairsWithoutAKernelGetMujocosContacts) {
  EXPECT_LT(OnRandomModels(20, /*has_searches=*/true, 0).Quantile(0.995), StepErrors::kTolerance);
}

TEST(Lanes, AStepIsMujocosInTheShippedTasks) {
  for (const char* file :
       {"configs/go2_robust.yaml", "configs/go2_getup.yaml", "configs/go2_rough.yaml",
        "configs/panda_lift.yaml", "configs/panda_lift_lumps.yaml", "configs/panda_insert.yaml",
        "configs/ur5e_reach.yaml", "configs/crazyflie_hover.yaml"}) {
    const StepErrors errors =
        CompareSteps(TaskOf(file, {"physics.engine=lanes"}), {.states = 1000});
    EXPECT_EQ(errors.unexplained(), 0) << file << ": " << errors.Summary();
    EXPECT_LT(errors.Quantile(0.98), StepErrors::kTolerance) << file << ": " << errors.Summary();
  }
}

TEST(Lanes, AStepIsMujocosWithTheModelsOwnActuators) {
  for (const char* integrator : {"Euler", "implicitfast"}) {
    const std::string xml =
        absl::StrCat("<mujoco><option integrator='", integrator, R"('/><worldbody>
      <body name="arm" pos="0 0 1" gravcomp="1"><joint name="spin" axis="0 1 0"/><geom size=".1" pos=".2 0 0"/>
        <body pos=".4 0 0" gravcomp="1"><joint name="a" axis="0 1 0" actuatorgravcomp="true" actuatorfrcrange="-2 2"/>
          <geom size=".05" pos=".1 0 0"/>
          <body pos=".2 0 0"><joint name="b" type="slide" damping="3"/><geom size=".05"/>
            <site name="rotor" pos="0 .1 0" euler="20 0 30"/></body></body></body></worldbody>
      <tendon><fixed name="cable"><joint joint="a" coef=".5"/><joint joint="b" coef="2"/></fixed></tendon>
      <actuator><position name="pull" tendon="cable" kp="20" kv="2" gear="1.5" forcerange="-9 9" ctrlrange="-1 1"/>
        <motor name="push" site="rotor" gear=".2 0 1 0 0 .1" ctrlrange="-2 2"/></actuator></mujoco>)");
    const auto task =
        Rig::Load(xml, {"physics.engine=lanes", "robot={joints: spin, actuators: [pull, push]}"})
            .value();
    EXPECT_LT(CompareSteps(task, {}).Quantile(1), 1e-5) << integrator;
  }
}

TEST(Lanes, ImplicitDampingSkipsWhatMujocoSkipsForASimpleBody) {
  const auto task = Rig::Load(R"(<mujoco><option integrator="implicitfast"/><worldbody>
      <body><joint name="spin" type="slide" axis="1 0 0"/><joint name="b" type="slide" axis="0 1 0"/><geom size=".05"/></body></worldbody>
      <tendon><fixed damping="300"><joint joint="spin" coef="1"/><joint joint="b" coef="1"/></fixed></tendon></mujoco>)",
                              {"physics.engine=lanes", "robot.joints=spin"})
                        .value();
  ASSERT_GT(task->world.model->dof_simplenum[1], 0);
  EXPECT_LT(CompareSteps(task, {.states = 200}).Quantile(1), 1e-5);
}

std::vector<double> AllOf(const Readings& readings) {
  std::vector<double> all = {
      readings.base_height_m, readings.collided ? 1.0 : 0.0, readings.contact_peaks.force_n,
      1e3 * readings.contact_peaks.penetration_m, readings.contact_peaks.foot_slip_m_s};
  const auto add = [&all](const auto&... ranges) {
    (all.insert(all.end(), ranges.begin(), ranges.end()), ...);
  };
  add(readings.joint_position, readings.joint_velocity, readings.joint_torque,
      readings.encoder_position, readings.base_position, readings.base_quaternion,
      readings.base_linear_velocity, readings.base_angular_velocity, readings.gravity,
      readings.touching, readings.imu_quaternion, readings.imu_angular_velocity,
      readings.mean_effort, readings.contact_forces_n, readings.engine_values,
      readings.ground_below_m, readings.touch);
  for (const FootReading& foot : readings.feet) add(std::array{foot.height_m, foot.air_time_s});
  for (const FrameReading& frame : readings.frames)
    add(frame.position, frame.quaternion, frame.linear_velocity, frame.angular_velocity);
  return all;
}

// The share of control steps after which some reading differs, when both engines start from the
// same state.
double ShareOfDifferingSteps(const std::shared_ptr<const task::Task>& task) {
  constexpr int kSteps = 200;
  task::Environment mujoco(task);
  task::Environment lanes(task, EngineKind::kLanes);
  std::vector<std::byte> state(mujoco.state_bytes());
  std::vector<float> action(task->action_size());
  Random random(1);
  const auto are_close = [](double a, double b) {
    return std::abs(a - b) <= 2e-3 * std::max(1.0, std::abs(a));
  };
  int differing = 0;
  bool is_over = true;
  for (int step = 0; step < kSteps; ++step) {
    if (is_over)
      mujoco.Reset(state, {.random = random.Fork(step), .step_limit = 50, .audited = true},
                   task->Stage(0));
    random.FillNormal(action);
    std::vector<std::byte> copy = state;
    is_over = mujoco.Step(state, action).outcome != StepOutcome::kContinued;
    lanes.Step(copy, action);
    if (!std::ranges::equal(AllOf(mujoco.simulator().readings()),
                            AllOf(lanes.simulator().readings()), are_close) ||
        !std::ranges::equal(mujoco.Observation(state), lanes.Observation(copy), are_close))
      ++differing;
  }
  return static_cast<double>(differing) / kSteps;
}

TEST(Lanes, EveryReadingMeansWhatItDoesInMujoco) {
  for (const char* file :
       {kEverything, kCartpole, "configs/go2_robust.yaml", "configs/go2_rough.yaml",
        "configs/go2_adapt.yaml", "configs/panda_lift.yaml", "configs/panda_insert.yaml",
        "configs/crazyflie_hover.yaml"})
    EXPECT_LT(
        ShareOfDifferingSteps(TaskOf(file, {"physics={engine: lanes, solver_tolerance: 1e-10}"})),
        0.05)
        << file;
}

// Where contact points are not unique, what they do together must still be the same.
TEST(Lanes, ABoxRestsAndSlipsOnABoxAndOnAHeightFieldAsInMujoco) {
  struct Outcome {
    double depth_m, force_n, slid_m;
  };
  const auto settle = [](const std::string& floor, const std::string& shape, double tilt_deg,
                         EngineKind engine) {
    const double tilt = tilt_deg * std::numbers::pi / 180;
    Rig rig(
        absl::StrCat(
            "<mujoco><option cone='elliptic' gravity='", 9.81 * std::sin(tilt), " 0 ",
            -9.81 * std::cos(tilt), R"('/>
      <default><geom friction=".5"/></default><asset><hfield name="flat" nrow="21" ncol="21" size="2 2 .1 .1"/></asset>
      <worldbody><geom )",
            floor, R"(/><body name="block" pos="0 0 .02"><freejoint/><geom name="block" mass="2" )",
            shape, R"(/>
      <body><joint name="spin"/><inertial pos="0 0 0" mass="1e-3" diaginertia="1e-3 1e-3 1e-3"/></body></body>
      </worldbody></mujoco>)"),
        {"rewards.force={type: expression, weight: 1, value: 'contact_force(block)'}"}, engine);
    const Readings& readings = rig.Step(0, 25);
    return Outcome{0.02 - readings.base_position[2], readings.contact_forces_n.at(0),
                   readings.base_position[0]};
  };
  for (const char* floor :
       {"type='box' size='2 2 .1' pos='0 0 -.1'", "type='box' size='.1 .1 .1' pos='0 0 -.1'",
        "type='hfield' hfield='flat'"}) {
    for (const char* shape :
         {"type='box' size='.1 .1 .02'", "type='box' size='.15 .07 .02' euler='0 0 30'"}) {
      SCOPED_TRACE(absl::StrCat(floor, " under ", shape));
      const Outcome resting = settle(floor, shape, 0, EngineKind::kLanes);
      EXPECT_NEAR(resting.depth_m, settle(floor, shape, 0, EngineKind::kMujoco).depth_m, 3e-5);
      EXPECT_NEAR(resting.force_n, 2.001 * 9.81, 0.1);
      // A friction of 0.5 holds up to 26.6 degrees.
      EXPECT_LT(settle(floor, shape, 25, EngineKind::kLanes).slid_m, 0.005);
      EXPECT_GT(settle(floor, shape, 28, EngineKind::kLanes).slid_m, 0.02);
    }
  }
}

}  // namespace
}  // namespace landfall::sim
