#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "common/base/thread_pool.h"
#include "task/curriculum/curriculum.h"
#include "task/rollout/environment_batch.h"

namespace landfall::rollout {

// A task's environments for another trainer, which steps all of them together with actions of its
// own. For the same seed and actions, they do exactly what the environments of a run do, and follow
// the curriculum in the same way. The number of threads changes no result. Not thread-safe.
class VectorEnvironment {
 public:
  struct Options {
    int envs = 1;
    int threads = 1;
    // Whether each environment's first episode is cut short at random, as in a run.
    bool staggers = true;
  };

  // Where Step writes, with a row or a value for each environment.
  struct Transition {
    // The actor's values, followed by the critic's. Where an episode has ended, they are the first
    // observation of the next one.
    std::span<float> observations;
    std::span<float> rewards;
    std::span<StepOutcome> outcomes;
  };

  struct EndedEpisode {
    proto::EpisodeRecord record;
    // All zeros if the episode diverged.
    std::vector<float> final_observation;
  };

  VectorEnvironment(std::shared_ptr<const task::Task> task, Options options);

  [[nodiscard]] const task::Task& task() const { return *task_; }
  [[nodiscard]] int envs() const { return options_.envs; }

  // Starts again from the first episodes and the first stage.
  absl::Status Reset(uint64_t seed, std::span<float> observations);
  // Abandons the episodes that are under way, and starts the next ones. Reset must come first.
  absl::Status SkipEpisodes(std::span<float> observations);
  // `actions` has a row for each environment. Reset must come first, and again after a failure.
  absl::Status Step(std::span<const float> actions, const Transition& transition);
  // The episodes that ended in the last step, in the order of their environments.
  [[nodiscard]] const std::vector<EndedEpisode>& ended() const { return ended_; }

  // The stage at which episodes now start.
  [[nodiscard]] int stage() const { return conditions_.front().stage(); }
  // Keeps the main track at a stage, or with nullopt lets the curriculum go on from the present
  // one.
  absl::Status HoldStage(std::optional<int> stage);

 private:
  // The environments from `first` up to `end`, which one thread steps.
  struct Part {
    Part(const std::shared_ptr<const task::Task>& task, int lanes)
        : batch(task, task->engine, lanes) {}

    EnvironmentBatch batch;
    int first = 0;
    int end = 0;
    std::vector<std::byte> packed;
    std::vector<EndedEpisode> ended;
    absl::Status status;
  };

  absl::Status ForEachPart(const std::function<void(Part&)>& work);
  void StartEpisode(Part& part, int env, int64_t index, int64_t start_step) const;
  static void Observe(Part& part, int env, std::span<float> observations);
  void StepPart(Part& part, std::span<const float> actions, const Transition& transition) const;
  // Starts the curriculum anew, at the stages and ranges that `reached` has.
  void RestartCurriculum(const proto::CurriculumState& reached);
  [[nodiscard]] proto::Conditions NextConditions() const;

  std::shared_ptr<const task::Task> task_;
  Options options_;
  std::deque<Part> parts_;
  ThreadPool pool_;
  Random seed_{0};
  // The steps since Reset, or -1 while the environments need one.
  int64_t steps_ = -1;
  std::unique_ptr<task::Curriculum> curriculum_;
  std::optional<int> held_stage_;
  // The conditions of the current round, and of the `rollout.lag` rounds after it.
  std::deque<proto::Conditions> conditions_;
  std::vector<EndedEpisode> ended_;
};

}  // namespace landfall::rollout
