#include "task/rollout/guarded_episode.h"

#include "tests/support/fixtures.h"

namespace landfall::rollout {
namespace {

// The hand's joint positions after two steps of an action that asks for far too much torque.
std::vector<double> PoseAfterLunge(sim::TargetSource source, bool is_guarded) {
  const auto task =
      TaskOf("configs/leap_spin.yaml", {"sensors.joint_pos=null", "control.filter_ms=0",
                                        "robot.speed_limit=1000", "robot.torque_limit=0.3"});
  task::Environment environment(task);
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 10}, task->Stage(0));
  GuardedEpisode guard(environment, {.step_timeout_s = 1, .signal_timeout_s = 1});
  const std::vector<float> action(task->action_size(), -1);
  for (int step = 0; step < 2; ++step) {
    guard.ReadSensors();
    const std::span<const float> wanted = environment.Act(state, action);
    environment.Drive(state, is_guarded ? guard.Pass(wanted) : wanted, source);
  }
  EXPECT_FALSE(guard.has_stopped());
  return environment.simulator().readings().encoder_position;
}

TEST(GuardedEpisode, SaturatedServosMoveInTrainingAsTheyDoBehindTheSafetyLayer) {
  using sim::TargetSource;
  using testing::DoubleNear;
  using testing::Pointwise;
  const std::vector<double> guarded = PoseAfterLunge(TargetSource::kSafetyLayer, true);
  EXPECT_THAT(PoseAfterLunge(TargetSource::kController, false),
              Pointwise(DoubleNear(1e-4), guarded));
  EXPECT_THAT(PoseAfterLunge(TargetSource::kSafetyLayer, false),
              testing::Not(Pointwise(DoubleNear(0.02), guarded)))
      << "the layer held no target back";
}

}  // namespace
}  // namespace landfall::rollout
