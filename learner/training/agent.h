#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "learner/imitation/teacher.h"
#include "learner/ppo/ppo.h"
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
  explicit Agent(const rollout::TaskSpec& task_spec);

  // Restores a stored state. It fails if a tensor has another name or shape.
  absl::Status Load(const proto::LearnerState& stored);
  // As Load, but keeps the optimiser fresh, and the critic may have read other signals. A teacher
  // starts from the stored teacher, and any other actor from the stored student.
  absl::Status WarmStart(const proto::LearnerState& stored);
  [[nodiscard]] proto::LearnerState Save() const;

  // `results` are a round's, in shard order, and have passed CheckResult. Their trajectories are
  // freed as they are read.
  absl::StatusOr<ppo::UpdateStats> Learn(std::vector<proto::UnitResult>& results, int64_t update,
                                         const ppo::Executor& executor);

  [[nodiscard]] policy::Policy CurrentPolicy() const;
  // The hash of the networks' parameters, the log-std and the normaliser.
  [[nodiscard]] std::string WeightsSha256() const;
  [[nodiscard]] double learning_rate() const { return state_.learning_rate; }
  [[nodiscard]] double MeanActionStd() const;

 private:
  // Freezes the teacher and starts its student. Keeps the critic, the normaliser and the
  // exploration noise. The actor starts anew, but one that estimates the latent keeps the layers
  // that read it.
  const Teacher& BecomeStudent();
  void Gather(std::vector<proto::UnitResult>& results);
  // Adds rows of the demonstrations to the batch, at random.
  void AddDemonstrations(int64_t rows, int64_t update);

  // The names of the observation terms of the actor that is learning.
  [[nodiscard]] std::vector<std::string> ObservationNames() const;

  proto::Experiment experiment_;
  policy::ControllerSpec controller_;
  rollout::Plan plan_;
  ppo::Shapes student_shapes_;
  // The shapes of the networks that are learning: the teacher's, or else the student's.
  ppo::Shapes shapes_;
  ppo::Options options_;
  float reward_scale_;
  task::Demonstrations demonstrations_;
  std::optional<Teacher> teacher_;
  ppo::Layout layout_;
  ppo::State state_;
  // It is a member so that each update reuses its allocations.
  ppo::Batch batch_;
};

}  // namespace landfall::learner
