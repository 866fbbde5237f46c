// The partitions of a round, in the terms of its shards.
#pragma once

#include <span>
#include <utility>

#include "learner/fleet/rounds.h"
#include "learner/ppo/batch.h"
#include "learner/ppo/options.h"
#include "task/rollout/plan.h"

namespace landfall::learner {

// Cuts a round's environments into `count` nearly equal partitions.
struct Partitions {
  [[nodiscard]] int FirstEnv(int partition) const {
    return static_cast<int>(int64_t{plan.envs} * partition / count);
  }

  // The first shard, and the one after the last, that the partitions from `first` up to `end` read.
  [[nodiscard]] std::pair<int, int> ShardsOf(int first, int end) const {
    return {FirstEnv(first) / plan.shard_envs, (FirstEnv(end) - 1) / plan.shard_envs + 1};
  }

  // Copies a partition's samples from the trajectories, which have passed CheckResult.
  void Fill(const ppo::Shapes& shapes, std::span<const SharedTrajectory> shards, int partition,
            ppo::Batch& batch) const;

  rollout::Plan plan;
  int count = 1;
};

}  // namespace landfall::learner
