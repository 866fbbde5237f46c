#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/store/run_folder.h"
#include "task/environment/environment.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"

namespace landfall::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kGripper = R"(<?xml version="1.0"?>
<robot name="gripper" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <link name="world"/>
  <link name="arm">
    <inertial><origin xyz="0.1 0 0" rpy="0 0 1.5707963267949"/><mass value="2"/><inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://parts/meshes/skin.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://parts/meshes/wedge.stl" scale="0.1 0.1 0.1"/></geometry></collision>
  </link>
  <link name="left"><inertial><mass value="0.5"/><inertia ixx="0" iyy="0" izz="0"/></inertial></link>
  <link name="right"/>
  <joint name="shoulder" type="revolute">
    <parent link="world"/><child link="arm"/><origin xyz="0 0 1" rpy="1.5707963267949 0 1.5707963267949"/><axis xyz="0 2 0"/>
    <limit lower="0.5" upper="2" effort="30" velocity="1.5"/><dynamics damping="0.25" friction="0.125"/>
  </joint>
  <joint name="grip" type="prismatic"><parent link="arm"/><child link="left"/><origin xyz="1 2 3"/><limit upper="0.1" effort="0" velocity="0"/></joint>
  <joint name="twin" type="prismatic"><parent link="arm"/><child link="right"/><limit lower="-1" upper="1"/><mimic joint="grip" multiplier="-2" offset="0.01"/></joint>
</robot>)";

class UrdfTest : public testing::Test {
 protected:
  UrdfTest() {
    std::string stl = "solid wedge\n";
    const Words corners = {"0 0 0", "1 0 0", "0 1 0", "0 0 1"};
    for (const std::string_view face : {"021", "013", "032", "123"}) {
      stl += "facet normal 0 0 0\nouter loop\n";
      for (const char corner : face)
        absl::StrAppend(&stl, "vertex ", corners[corner - '0'], "\r\n");
      stl += "endloop\nendfacet\n";
    }
    temp_.Write("renamed/meshes/wedge.stl", stl);
    temp_.Write("renamed/meshes/skin.dae", "<COLLADA/>");
  }

  absl::StatusOr<std::shared_ptr<const task::Task>> Load(const std::string& from = "gripper",
                                                         const std::string& to = "gripper") {
    temp_.Write("renamed/urdf/gripper.urdf", absl::StrReplaceAll(kGripper, {{from, to}}));
    return rollout::LoadTask(temp_.Write("task.yaml", R"(
robot: {model: renamed/urdf/gripper.urdf, kp: 100, kd: 10, armature_kg_m2: 0.5}
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}})"));
  }

  TempFolder temp_;
};

TEST_F(UrdfTest, KeepsFramesMassesAndLimits) {
  const auto task = Load().value();
  const mjModel& model = *task->world.model;
  const std::vector<policy::JointSpec>& joints = task->world.robot.joints;
  ASSERT_EQ(joints.size(), 2U) << "a mimic is not driven";
  EXPECT_THAT((std::array{joints[0].lower_limit, joints[0].upper_limit, joints[0].default_position,
                          joints[0].torque_limit, joints[0].speed_limit}),
              testing::ElementsAre(0.5, 2, 0.5, 30, 1.5));
  EXPECT_TRUE(std::isinf(joints[1].torque_limit) && std::isinf(joints[1].speed_limit));
  EXPECT_EQ(model.dof_damping[0] + model.dof_frictionloss[0], 0.375);
  EXPECT_THAT(std::span(model.body_mass, model.nbody), testing::ElementsAre(0, 2, 0.5, 0.001));
  const DataPtr data(mj_makeData(&model));
  mj_forward(&model, data.get());
  // Rolled and then yawed by 90 degrees, x y z become y z x.
  EXPECT_THAT(std::span(data->xpos + 6, 3),
              testing::Pointwise(testing::DoubleNear(1e-9), {3.0, 1.0, 3.0}));
  // About the link's y axis: the inertial frame's x, the offset centre, and the fingers.
  const double ball = 0.2 * std::pow(3 * 0.5 / (4000 * std::numbers::pi), 2.0 / 3);
  EXPECT_NEAR(data->M[0], 0.5 + 0.02 + 2 * 0.01 + 0.5 * (1 + 9) + ball + 1e-7, 1e-9);
}

TEST_F(UrdfTest, ReportsEveryRepair) {
  EXPECT_THAT(Load().value()->bundle.repairs(),
              testing::UnorderedElementsAre(
                  "a moving link with no mass was given 1 g: right",
                  "a placeholder inertia became that of a ball of water of the same mass: left",
                  "an inertia is turned by its origin as in ROS, which MuJoCo's reader omits: arm",
                  "a mimic joint follows its leader and is not driven: twin",
                  "the missing end of a joint's range is 0, as in ROS: grip",
                  "the URDF's own folder was taken for a package that is not found: parts",
                  testing::MatchesRegex("a visual mesh that is damaged .+ was left out: arm")));
  EXPECT_THAT(Load("izz=\"0.04\"", "izz=\"0.4\"").value()->bundle.repairs(),
              testing::Contains(HasSubstr("no body can have")));
  EXPECT_THAT(Load("wedge.stl", "skin.dae").value()->bundle.repairs(),
              testing::Contains(HasSubstr("became a box")));
}

TEST_F(UrdfTest, AMimicFollowsAndTheRunNeedsNoUrdf) {
  const store::RunFolder run(temp_ / "run");
  ASSERT_THAT(run.WriteExperiment(Load().value()->bundle), IsOk());
  std::filesystem::remove_all(temp_ / "renamed");
  task::Environment environment(TaskOf(run.experiment_file()));
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 500}, environment.task().Stage(0));
  for (int step = 0; step < 200; ++step) environment.Step(state, std::vector{0.0F, 0.2F});
  const mjtNum* qpos = environment.simulator().physics().data.qpos;
  EXPECT_NEAR(qpos[1], 0.05, 1e-3);
  EXPECT_NEAR(qpos[2], 0.01 - 2 * qpos[1], 1e-4);
}

TEST_F(UrdfTest, TakesAnObjectOnATableAndABrokenVisualMesh) {
  temp_.Write("renamed/meshes/skin.dae", "version https://git-lfs.github.com/spec/v1");
  EXPECT_THAT(Load().value()->bundle.repairs(), testing::Contains(HasSubstr("git lfs pull")));
  task::Environment environment(
      TaskOf(temp_ / "task.yaml",
             {"scene.objects=[{name: table, size_m: [1, 1, 0.2], position_m: [9, 0, 0.1]}, "
              "{name: box, size_m: [0.1, 0.1, 0.1], position_m: [9, 0, 0.25], mass_kg: 3}]",
              "events.place={body: box, x_m: 0.1}"}));
  const mjModel& model = *environment.task().world.model;
  EXPECT_THAT(std::span(model.body_mass, model.nbody),
              testing::ElementsAre(0, 2, 0.5, 0.001, 1e-6, 3));
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 1}, environment.task().Stage(0));
  EXPECT_THAT(std::span(environment.simulator().physics().data.qpos + 3, 3),
              testing::Pointwise(testing::DoubleNear(1e-12), {9.1, 0.0, 0.2505}))
      << "half a millimetre above the table";
}

TEST_F(UrdfTest, NamesTheCauseOfWhatItCannotLoad) {
  EXPECT_THAT(Load("wedge.stl", "gone.stl"),
              FailsWith("task.yaml:2", "package://parts/meshes/gone.stl", "ROS_PACKAGE_PATH"));
  EXPECT_THAT(Load("<link name=\"world\"/>", "<xacro:include filename='a'/>"),
              FailsWith("`xacro gripper.urdf > robot.urdf`"));
  EXPECT_THAT(Load("1 2 3", "1,5 2 3"), FailsWith("gripper.urdf:15", "3 numbers", "'1,5 2 3'"));
  EXPECT_THAT(Load("child link=\"left\"", "child link=\"lift\""), FailsWith(":15", "'left'"));
  EXPECT_THAT(Load("child link=\"right\"", "child link=\"left\""), FailsWith("second parent"));
  EXPECT_THAT(Load("parent link=\"world\"", "parent link=\"left\""), FailsWith("loop"));
  EXPECT_THAT(Load("revolute", "hinge"), FailsWith(":11", "revolute"));
  EXPECT_THAT(Load("</robot>", ""), FailsWith("well-formed"));
}

TEST_F(UrdfTest, DamagedFilesNeverCrash) {
  Random random(1);
  const std::string whole = kGripper;
  for (int trial = 0; trial < 150; ++trial) {
    const std::string part = whole.substr(random.Below(whole.size() - 6), 1 + random.Below(6));
    ASSERT_THAT(Load(part, Words{"", "0", "-", "1e308", "\"", "arm"}[random.Below(6)]),
                testing::AnyOf(IsOk(), FailsWith("task.yaml:")));
  }
}

}  // namespace
}  // namespace landfall::sim
