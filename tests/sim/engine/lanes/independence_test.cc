// An environment's result depends on nothing but its own state.
#include <hwy/targets.h>

#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "task/rollout/training_runner.h"
#include "tests/sim/engine/lanes/random_model.h"
#include "tests/support/fixtures.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

// Each has 19 environments in its first shard, which fill one block and part of another.
std::vector<std::shared_ptr<const task::Task>> VariedTasks() {
  const std::string rollout = "rollout={envs: 19, shard_envs: 19, steps: 40}";
  std::vector<std::shared_ptr<const task::Task>> tasks;
  for (const char* file :
       {"configs/go2_robust.yaml", "configs/go2_getup.yaml", "configs/go2_rough.yaml",
        "configs/panda_lift.yaml", "configs/panda_lift_lumps.yaml", "configs/panda_hold.yaml"})
    tasks.push_back(TaskOf(file, {"physics.engine=lanes", rollout}));
  // The scenery that carries a touch sensor is also the ground under the robot.
  tasks.push_back(TaskOf(
      kGo2Walk, {"scene.objects=[{name: mat, size_m: [3, 3, 0.013], position_m: [0.1, 0, 0.003]}]",
                 "signals.mat={type: taxels, geom: mat, face: z, rows: 2, columns: 2}",
                 "observations.critic.mat={}", rollout}));
  for (int seed = 100; seed < 116; ++seed) {
    tasks.push_back(
        Rig::Load(RandomModel(seed, /*has_searches=*/true).Xml(),
                  {"physics={engine: lanes, timestep_ms: 4}",
                   "robot={joints: spin, self_collision: true}",
                   "randomizers={mass_scale: {range: [0.5, 2]}, friction: {range: [0.2, 1]}}",
                   "episode.length_s=4", rollout})
            .value());
  }
  return tasks;
}

std::string RoundIn(const std::shared_ptr<const task::Task>& task, int lanes) {
  return rollout::TrainingRunner(task, EngineKind::kLanes, lanes)
      .Run(RandomActor(*task), {})
      ->SerializeAsString();
}

TEST(Lanes, AResultDependsNeitherOnTheLaneNorOnTheNeighbours) {
  for (const auto& task : VariedTasks()) {
    const std::string alone = RoundIn(task, 1);
    EXPECT_TRUE(RoundIn(task, 5) == alone) << task->experiment().name();
    EXPECT_TRUE(RoundIn(task, 19) == alone) << task->experiment().name();
  }
}

TEST(Lanes, Avx2AndAvx512GiveTheSameBits) {
  if ((hwy::SupportedTargets() & HWY_AVX3) == 0) GTEST_SKIP() << "this processor has no AVX-512";
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const auto& task : VariedTasks()) {
    const auto round_with = [&task](int64_t target) {
      hwy::SetSupportedTargetsForTest(target);
      return RoundIn(task, 16);
    };
    const std::string wide = round_with(HWY_AVX3);
    EXPECT_TRUE(round_with(HWY_AVX2) == wide) << task->experiment().name();
    // Without fused multiply-adds the bits differ, which shows that the choice takes effect.
    EXPECT_FALSE(round_with(HWY_STATIC_TARGET) == wide) << task->experiment().name();
  }
}

TEST(Lanes, ANeighbourThatIsNotFiniteDivergesAlone) {
  for (const auto& task : VariedTasks()) {
    const auto survivor_after = [&task](double poison) {
      task::Environment environment(task, EngineKind::kLanes, 2);
      std::vector states(2, std::vector<std::byte>(environment.state_bytes()));
      const std::vector<float> action(task->action_size(), 0.3F);
      environment.Reset(states[0], {.random = Random(1), .step_limit = 100}, task->Stage(0), 0);
      for (int step = 0; step < 20; ++step) {
        environment.Reset(states[1], {.random = Random(2), .step_limit = 100}, task->Stage(0), 1);
        // MuJoCo's state is the time, the positions and then the velocities.
        const mjModel& model = *task->world.model;
        const std::span<double> physics =
            environment.simulator().physics().slots.physics(states[1]);
        physics[1 + (step % 2 == 0 ? step % model.nq : model.nq + step % model.nv)] += poison;
        for (const int lane : {0, 1})
          environment.Begin(states[lane], environment.Act(states[lane], action, lane), lane);
        environment.Advance();
        EXPECT_NE(environment.Finish(0).outcome, StepOutcome::kDiverged);
        EXPECT_EQ(environment.Finish(1).outcome == StepOutcome::kDiverged, poison != 0)
            << "step " << step;
      }
      return states[0];
    };
    const std::vector<std::byte> undisturbed = survivor_after(0);
    EXPECT_TRUE(survivor_after(NAN) == undisturbed) << task->experiment().name();
    EXPECT_TRUE(survivor_after(INFINITY) == undisturbed) << task->experiment().name();
  }
}

}  // namespace
}  // namespace landfall::sim
