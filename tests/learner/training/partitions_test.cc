#include "learner/training/partitions.h"

#include "common/base/packed.h"
#include "learner/training/recipe.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

// A shard that holds all environments is the independent account of the round.
TEST(Partitions, TogetherHoldTheRoundHoweverItIsCutIntoShards) {
  const auto task_with = [](const std::string& shard_envs) {
    return TaskOf(kCartpole,
                  {"rollout.envs=11", "rollout.shard_envs=" + shard_envs, "episode.length_s=0.2"});
  };
  const auto trajectory_of = [](const std::shared_ptr<const task::Task>& task, int shard) {
    proto::Unit unit;
    unit.set_shard(shard);
    return rollout::TrainingRunner(task).Run(RandomActor(*task), unit).value().trajectory();
  };
  const proto::Trajectory whole = trajectory_of(task_with("11"), 0);
  ASSERT_FALSE(whole.final_observations().empty());
  const auto task = task_with("3");
  const std::vector<SharedTrajectory> shards = {
      Shared(trajectory_of(task, 0)), Shared(trajectory_of(task, 1)),
      Shared(trajectory_of(task, 2)), Shared(trajectory_of(task, 3))};
  for (const int count : {1, 2, 8}) {
    const Partitions partitions{rollout::Plan(task->experiment()), count};
    proto::Trajectory joined;
    ppo::Batch batch;
    for (int partition = 0; partition < count; ++partition) {
      partitions.Fill(ShapesOf(rollout::TaskSpec::Of(task)), shards, partition, batch);
      joined.mutable_observations()->append(Packed(batch.observations));
      joined.mutable_actions()->append(Packed(batch.actions));
      joined.mutable_log_probabilities()->append(Packed(batch.log_probabilities));
      joined.mutable_rewards()->append(Packed(batch.rewards));
      joined.mutable_outcomes()->append(Packed(batch.outcomes));
      joined.mutable_last_observations()->append(Packed(batch.last_observations));
      joined.mutable_final_observations()->append(Packed(batch.final_observations));
    }
    EXPECT_TRUE(joined.SerializeAsString() == whole.SerializeAsString()) << count;
  }
}

}  // namespace
}  // namespace landfall::learner
