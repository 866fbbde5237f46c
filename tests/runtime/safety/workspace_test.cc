#include "runtime/safety/workspace.h"

#include "policy/graph/chain.h"
#include "task/environment/environment.h"
#include "tests/support/fixtures.h"
#include "transfer/eval/arm_shapes.h"
#include "transfer/eval/safety_limits.h"

namespace landfall::runtime {
namespace {

// The goals come from MuJoCo's kinematics, and are sought with the controller's.
TEST(ReachOf, FindsEveryGoalOfTraining) {
  for (const char* config : {"configs/panda_reach.yaml", "configs/ur5e_reach.yaml"}) {
    const auto task = TaskOf(config);
    const auto shapes =
        transfer::SafetyLimitsOf(transfer::LoadScenario(config, {}).value()).value().arm_shapes;
    task::Environment environment(task);
    std::vector<std::byte> state(environment.state_bytes());
    std::vector<float> scratch(task->actor.spec.joints.size());
    for (int episode = 0; episode < 5000; ++episode) {
      environment.Reset(state, {.random = Random(episode), .step_limit = 1}, task->Stage(0));
      const std::span<const double> drawn = environment.Commands(state);
      const std::vector<float> goal(drawn.begin(), drawn.end());
      ASSERT_EQ(ReachOf(task->actor.spec, shapes, 0.8, goal, scratch), Reach::kFree)
          << config << " " << episode;
      ASSERT_EQ(ReachOf(task->actor.spec, shapes, 0.8, std::span(goal).first(3), scratch),
                Reach::kFree);
    }
  }
}

TEST(ReachOf, RefusesAPoseThatPutsThePandasHandIntoItsFirstLink) {
  const auto task = TaskOf("configs/panda_reach.yaml");
  const std::array goal = {0.073F, 0.045F, 0.255F, 0.502F, -0.425F, 0.033F, 0.752F};
  std::vector<float> scratch(task->actor.spec.joints.size());
  EXPECT_EQ(ReachOf(task->actor.spec, {}, 0.8, goal, scratch), Reach::kFree);
  EXPECT_EQ(ReachOf(task->actor.spec, transfer::ArmShapesOf(task->world, {}), 0.8, goal, scratch),
            Reach::kColliding);
}

// With six joints, a pose has no other solution nearby.
TEST(ReachOf, RefusesAPoseWithOneJointPastTheOffset) {
  const auto task = TaskOf("configs/ur5e_reach.yaml");
  const policy::ControllerSpec& controller = task->actor.spec;
  std::vector<float> positions(controller.joints.size());
  for (size_t moved = 0; moved < positions.size(); ++moved) {
    std::ranges::transform(controller.joints, positions.begin(),
                           &policy::JointSpec::default_position);
    positions[moved] -= 1;
    const auto [place, turn] = policy::Chain(controller.tool, positions).tool();
    const std::array goal = {place[0], place[1], place[2], turn[0], turn[1], turn[2], turn[3]};
    EXPECT_EQ(ReachOf(controller, {}, 0.8, goal, positions), Reach::kOutOfReach) << moved;
    EXPECT_EQ(ReachOf(controller, {}, 1, goal, positions), Reach::kFree) << moved;
  }
}

}  // namespace
}  // namespace landfall::runtime
