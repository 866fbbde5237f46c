#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/policy/policy.h"
#include "common/rollout/blueprint.h"
#include "learner/ppo/ppo.h"
#include "proto/checkpoint.pb.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// What a run learns: PPO's state, in the terms of experiments, results, policies and checkpoints.
// Not thread-safe.
class Agent {
 public:
  // Untrained.
  explicit Agent(const rollout::Blueprint& blueprint);

  // Refuses tensors of other names or shapes, and then changes nothing.
  absl::Status Load(const proto::LearnerState& stored);
  // As Load, but keeps the optimiser fresh, and the critic may have read other signals.
  absl::Status WarmStart(proto::LearnerState stored);
  [[nodiscard]] proto::LearnerState Save() const;

  // `results` are a round's, in shard order, and have passed CheckResult. Their trajectories are
  // freed as they are read.
  absl::StatusOr<ppo::UpdateStats> Learn(std::vector<proto::UnitResult>& results, int64_t update,
                                         const ppo::Executor& executor);

  [[nodiscard]] policy::Policy CurrentPolicy() const;
  // Over the values of the networks, the log-std and the normaliser.
  [[nodiscard]] std::string WeightsSha256() const;
  [[nodiscard]] double learning_rate() const { return state_.learning_rate; }
  [[nodiscard]] double MeanActionStd() const;

 private:
  absl::Status LoadWeights(const proto::LearnerState& stored);

  policy::ControllerSpec controller_;
  ppo::Shapes shapes_;
  ppo::Options options_;
  float reward_scale_;
  // 0 for never.
  int64_t anneal_samples_;
  ppo::Layout layout_;
  ppo::State state_;
  // Kept for its memory.
  ppo::Batch batch_;
};

}  // namespace landfall::learner
