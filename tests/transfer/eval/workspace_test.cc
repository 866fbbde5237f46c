#include "transfer/eval/workspace.h"

#include "tests/support/fixtures.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::transfer {
namespace {

// A tool at the end of a horizontal link of 0.5 m, which turns about z at a height of 1 m.
policy::SafetySpec SpecOf(const std::string& setting) {
  const TempFolder folder;
  folder.Write("arm.xml", R"(<mujoco><worldbody><body pos="0 0 1">
    <joint name="turn" range="-170 170" actuatorfrcrange="-9 9"/><geom size=".1"/>
    <site name="tip" pos=".5 0 0"/></body></worldbody></mujoco>)");
  const std::string file = folder.Write("arm.yaml", R"(
budget: {samples: 1000}
robot: {model: arm.xml, joints: [turn], tool: tip, kp: 5, kd: 0.5}
commands: {goal: {type: tool_pose, orientation: false, offset_rad: 0.01}}
observations: {actor: {command: {}}}
rewards: {alive: {weight: 1}}
)");
  return SafetyLimitsOf(LoadScenario(file, Words{setting}).value()).value();
}

auto IsNear(float x, float y, float z) {
  return testing::Pointwise(testing::FloatNear(0.02), std::vector{x, y, z});
}

TEST(Workspace, HasWallsAroundTheGoalsByDefault) {
  const policy::SafetySpec spec = SpecOf("commands.goal.min_height_m=0.4");
  EXPECT_THAT(spec.workspace_low, IsNear(0.2, -0.3, 0.2));
  EXPECT_THAT(spec.workspace_high, IsNear(0.8, 0.3, 1.3));
}

TEST(Workspace, HoldsTheStartsToo) {
  // At a quarter turn, the tool is 0.5 m to the side.
  EXPECT_THAT(SpecOf("events.reset_joints.offset_rad=1.6").workspace_high, IsNear(0.8, 0.8, 1.3));
}

TEST(Workspace, KeepsTheWallsThatAreStated) {
  EXPECT_THAT(SpecOf("safety.workspace_high_m=[5, 1000, 1.1]").workspace_high, IsNear(5, 0.3, 1.1));
}

}  // namespace
}  // namespace landfall::transfer
