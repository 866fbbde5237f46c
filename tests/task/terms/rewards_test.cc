#include "tests/support/playout.h"

namespace landfall::task {
namespace {

TEST(Rewards, JointLimitsCountsOnlyWhatLiesOutsideTheMiddleOfARange) {
  const TempFolder folder;
  folder.Write("slides.xml", R"(<mujoco><option gravity="0 0 0"/><worldbody><body>
    <joint name="x" type="slide" axis="1 0 0" range="0 2"/>
    <joint name="y" type="slide" axis="0 1 0" range="-3 1"/>
    <joint name="z" type="slide" axis="0 0 1" range="-1 1"/>
    <joint name="free" axis="0 0 1"/>
    <geom size="0.1"/></body></worldbody></mujoco>)");
  Playout episode(TaskOf(folder.Write("task.yaml", R"(
    robot: {model: slides.xml, joints: "*", kp: 10, kd: 1, torque_limit: 10,
            default_pose: {x: 1.75, y: -2.5, z: 0.4, free: 9}}
    scene: {ground: none}
    control: {rate_hz: 50}
    observations: {actor: {joint_pos: {}}}
    rewards: {joint_limits: {weight: -50, share: 0.5}}
  )")));
  EXPECT_NEAR(episode.Step().reward, -(0.25 + 0.5), 1e-6);
}

}  // namespace
}  // namespace landfall::task
