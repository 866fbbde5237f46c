#include "learner/training/agent.h"

#include "common/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

// After one update, numbered `update`, on a round of 64 samples.
std::unique_ptr<Agent> Taught(Words settings, int64_t update) {
  settings.emplace_back("rollout={envs: 8, steps: 8, shard_envs: 8}");
  const auto task = TaskOf(kGo2Walk, settings);
  std::vector results = {rollout::TrainingRunner(task).Run(RandomActor(*task), {}).value()};
  auto agent = std::make_unique<Agent>(rollout::Blueprint::Of(task));
  EXPECT_THAT(agent->Learn(results, update, {}), IsOk());
  return agent;
}

TEST(Agent, AFixedRateFallsAlongALineToATwentieth) {
  const Words settings = {"ppo={target_kl: 0, learning_rate: 0.01, anneal_samples: 640}"};
  EXPECT_FLOAT_EQ(Taught(settings, 5)->learning_rate(), 0.00525);
  EXPECT_FLOAT_EQ(Taught(settings, 99)->learning_rate(), 0.0005);
}

TEST(Agent, ScalingRewardsEqualsScalingTheirWeights) {
  const auto with = [](const std::string& weight, const std::string& scale) {
    return Taught({"rewards=null", "rewards.tilt.weight=" + weight, "reward_floor=null",
                   "ppo.reward_scale=" + scale},
                  0)
        ->WeightsSha256();
  };
  EXPECT_EQ(with("1", "4"), with("4", "1"));
  EXPECT_NE(with("1", "4"), with("1", "1"));
}

}  // namespace
}  // namespace landfall::learner
