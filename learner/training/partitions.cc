#include "learner/training/partitions.h"

#include <algorithm>
#include <string_view>

#include "common/base/packed.h"

namespace landfall::learner {

void Partitions::Fill(const ppo::Shapes& shapes, std::span<const SharedTrajectory> shards,
                      int partition, ppo::Batch& batch) const {
  batch.steps = plan.steps;
  batch.outcomes.clear();
  batch.shown_outcomes.clear();
  for (auto* values : {&batch.observations, &batch.actions, &batch.log_probabilities,
                       &batch.rewards, &batch.last_observations, &batch.final_observations,
                       &batch.memories, &batch.labels, &batch.shown_weights})
    values->clear();
  const auto [first_shard, end_shard] = ShardsOf(partition, partition + 1);
  for (int shard = first_shard; shard < end_shard; ++shard) {
    const proto::Trajectory& trajectory = *shards[shard];
    const size_t envs = plan.EnvCount(shard);
    const size_t first = std::max(0, FirstEnv(partition) - plan.FirstEnv(shard));
    const size_t end = std::min<size_t>(envs, FirstEnv(partition + 1) - plan.FirstEnv(shard));
    const auto append = [&](std::string_view bytes, auto& values) {
      const size_t each = bytes.size() / envs;
      AppendUnpacked(bytes.substr(first * each, (end - first) * each), values);
    };
    append(trajectory.observations(), batch.observations);
    append(trajectory.actions(), batch.actions);
    append(trajectory.log_probabilities(), batch.log_probabilities);
    append(trajectory.rewards(), batch.rewards);
    append(trajectory.outcomes(), batch.outcomes);
    append(trajectory.last_observations(), batch.last_observations);
    append(trajectory.memories(), batch.memories);
    const auto final_bytes_before = [&](size_t env) {
      const auto outcomes = std::string_view(trajectory.outcomes()).substr(0, env * plan.steps);
      return std::ranges::count(outcomes, static_cast<char>(StepOutcome::kTimedOut)) *
             sizeof(float) * shapes.observations;
    };
    AppendUnpacked(std::string_view(trajectory.final_observations())
                       .substr(0, final_bytes_before(end))
                       .substr(final_bytes_before(first)),
                   batch.final_observations);
  }
}

}  // namespace landfall::learner
