#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"

namespace landfall::rollout {

// The kind of training that an update does. A run without a teacher or demonstrations has only
// kPpo.
enum class Phase : uint8_t { kTeacher, kDistillation, kCloning, kPpo };

// Whether the actor learns by imitation in this phase, and ignores the rewards.
inline bool Imitates(Phase phase) {
  return phase == Phase::kDistillation || phase == Phase::kCloning;
}

// The phase's name, as it appears in a run's summary.
const char* NameOf(Phase phase);

// How an experiment's environments and budget are cut into shards and rounds.
struct Plan {
  explicit Plan(const proto::Experiment& experiment);
  // Plans an evaluation as a single round, with one environment for each episode.
  explicit Plan(const proto::EvaluationUnit& evaluation);

  [[nodiscard]] int shards() const { return (envs + shard_envs - 1) / shard_envs; }
  [[nodiscard]] int FirstEnv(int shard) const { return shard * shard_envs; }
  // The last shard may be short.
  [[nodiscard]] int EnvCount(int shard) const {
    return std::min(shard_envs, envs - FirstEnv(shard));
  }

  [[nodiscard]] int64_t batch_samples() const { return int64_t{envs} * steps; }
  [[nodiscard]] int64_t UpdatesFor(int64_t samples) const {
    return (samples + batch_samples() - 1) / batch_samples();
  }
  [[nodiscard]] int64_t updates() const { return UpdatesFor(budget); }
  // The phase of an update, counted from 0. Each phase's samples are rounded up to whole updates.
  [[nodiscard]] Phase PhaseOf(int64_t update) const;

  // The bytes that one environment takes in a round: its state and its samples.
  [[nodiscard]] size_t EnvBytes(size_t observations, size_t actions, size_t state_bytes) const {
    return state_bytes + (steps + 1) * sizeof(float) * (observations + actions + 3);
  }

  // Beside the rounds in flight, an update holds its batch, a normalised copy and a checkpoint.
  [[nodiscard]] size_t LearnerBytes(size_t env_bytes) const { return env_bytes * envs * (lag + 4); }

  // The policy version that acts in a round.
  [[nodiscard]] int64_t VersionOf(int64_t round) const { return std::max<int64_t>(0, round - lag); }

  int envs;
  int shard_envs;
  int steps;
  int lag;
  int64_t budget;
  int64_t teacher_updates = 0;
  int64_t cloning_updates = 0;
  // Absent if distillation lasts to the end of the run.
  std::optional<int64_t> distillation_updates;
};

}  // namespace landfall::rollout
