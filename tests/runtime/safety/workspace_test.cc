#include "runtime/safety/workspace.h"

#include "policy/graph/chain.h"
#include "task/environment/environment.h"
#include "tests/support/fixtures.h"

namespace landfall::runtime {
namespace {

// The goals come from MuJoCo's kinematics, and are sought with the controller's.
TEST(IsReachable, FindsEveryGoalOfTraining) {
  for (const char* config : {"configs/panda_reach.yaml", "configs/ur5e_reach.yaml"}) {
    const auto task = TaskOf(config);
    task::Environment environment(task);
    std::vector<std::byte> state(environment.state_bytes());
    std::vector<float> scratch(task->actor.spec.joints.size());
    for (int episode = 0; episode < 5000; ++episode) {
      environment.Reset(state, {.random = Random(episode), .step_limit = 1}, task->Stage(0));
      const std::span<const double> drawn = environment.Commands(state);
      const std::vector<float> goal(drawn.begin(), drawn.end());
      ASSERT_TRUE(IsReachable(task->actor.spec, 0.8, goal, scratch)) << config << " " << episode;
      ASSERT_TRUE(IsReachable(task->actor.spec, 0.8, std::span(goal).first(3), scratch));
    }
  }
}

// With six joints, a pose has no other solution nearby.
TEST(IsReachable, RefusesAPoseWithOneJointPastTheOffset) {
  const auto task = TaskOf("configs/ur5e_reach.yaml");
  const policy::ControllerSpec& controller = task->actor.spec;
  std::vector<float> positions(controller.joints.size());
  for (size_t moved = 0; moved < positions.size(); ++moved) {
    std::ranges::transform(controller.joints, positions.begin(),
                           &policy::JointSpec::default_position);
    positions[moved] -= 1;
    const auto [place, turn] = policy::Chain(controller.tool, positions).tool();
    const std::array goal = {place[0], place[1], place[2], turn[0], turn[1], turn[2], turn[3]};
    EXPECT_FALSE(IsReachable(controller, 0.8, goal, positions)) << moved;
    EXPECT_TRUE(IsReachable(controller, 1, goal, positions)) << moved;
  }
}

}  // namespace
}  // namespace landfall::runtime
