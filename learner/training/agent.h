#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/random.h"
#include "learner/imitation/teacher.h"
#include "learner/ppo/ppo.h"
#include "learner/training/partitions.h"
#include "policy/file/policy.h"
#include "proto/checkpoint.pb.h"
#include "proto/unit.pb.h"
#include "task/rollout/plan.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// What a run learns: PPO's state, in the terms of experiments, results, policies and checkpoints.
// With a teacher the state is first the teacher's, and then its student's. Not thread-safe.
class Agent {
 public:
  // Makes an untrained agent.
  explicit Agent(const rollout::TaskSpec& task_spec, ppo::Executor executor = {});

  // Restores a stored state. It fails if a tensor has another name or shape.
  absl::Status Load(const proto::LearnerState& stored);
  // As Load, but keeps the optimiser fresh, and the critic may have read other signals. A teacher
  // starts from the stored teacher, and any other actor from the stored student.
  absl::Status WarmStart(const proto::LearnerState& stored);
  [[nodiscard]] proto::LearnerState Save() const;

  [[nodiscard]] Partitions PartitionsOf(int64_t update) const;

  // Learns from a round, or from a `share` of it. `shards` has each shard's trajectory, or null for
  // one that the share does not read. After a failure, the same update may be tried again.
  absl::StatusOr<ppo::UpdateStats> Learn(std::span<const SharedTrajectory> shards, int64_t update,
                                         std::optional<ppo::Share> share = std::nullopt);

  // The hash of a trial update of this run's networks, to compare with another machine's.
  [[nodiscard]] absl::StatusOr<std::string> ArithmeticSha256() const;

  [[nodiscard]] const ppo::Executor& executor() const { return executor_; }
  [[nodiscard]] policy::Policy CurrentPolicy() const;
  // The hash of the networks' parameters, the log-std and the normaliser.
  [[nodiscard]] const std::string& WeightsSha256() const;
  [[nodiscard]] double learning_rate() const { return state_.learning_rate; }
  [[nodiscard]] double MeanActionStd() const;

 private:
  // Freezes the teacher and starts its student. Keeps the critic, the normaliser and the
  // exploration noise. The actor starts anew, but one that estimates the latent keeps the layers
  // that read it.
  void BecomeStudent();

  // The names of the observation terms of the actor that is learning.
  [[nodiscard]] std::vector<std::string> ObservationNames() const;

  proto::Experiment experiment_;
  policy::ControllerSpec controller_;
  rollout::Plan plan_;
  ppo::Shapes student_shapes_;
  // Those of the first update: the teacher's, if there is one.
  ppo::Shapes first_shapes_;
  // The shapes of the networks that are learning: the teacher's, or else the student's.
  ppo::Shapes shapes_;
  ppo::Options options_;
  float reward_scale_;
  task::Demonstrations demonstrations_;
  std::optional<Teacher> teacher_;
  ppo::Layout layout_;
  ppo::State state_;
  int critic_warmup_updates_ = 0;
  // Empty until it is asked for after a change.
  mutable std::string weights_sha256_;
  ppo::Executor executor_;
  // For `shapes_`. It is made by the first update that needs it.
  std::unique_ptr<ppo::Updater> updater_;
};

}  // namespace landfall::learner
