#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/step_outcome.h"
#include "proto/unit.pb.h"
#include "task/rollout/actor.h"
#include "task/rollout/environment_batch.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {

// Runs training units. A result depends only on the task, the actor and the unit: between units, a
// runner keeps nothing but buffers. Use one per thread.
class TrainingRunner {
 public:
  // Called after each step and before any reset, with the environment's number in the run.
  using Watcher = std::function<void(int env, sim::State, const task::StepResult&)>;

  // It uses the task's engine, with the number of lanes at which that is fastest.
  explicit TrainingRunner(const std::shared_ptr<const task::Task>& task);
  // `lanes` is the number of environments that step together. It does not change any result.
  TrainingRunner(std::shared_ptr<const task::Task> task, sim::EngineKind engine, int lanes);

  // Fails if the unit does not fit the task, if MuJoCo cannot start an episode, or once `cancel` is
  // set. If `whole_states` are given, they stand in for the unit's packed states, which spares
  // drawing the episodes' parameters again.
  absl::StatusOr<proto::UnitResult> Run(const Actor& actor, const proto::Unit& unit,
                                        const std::atomic<bool>& cancel = false,
                                        std::span<const std::byte> whole_states = {});

  // The states of the last result, unpacked.
  std::span<const std::byte> whole_states() { return batch_.states(); }

  task::Environment& environment() { return batch_.environment(); }
  void set_watcher(Watcher watcher) { watcher_ = std::move(watcher); }

 private:
  struct Ending {
    int env;
    int step;
    // Where the episode's final state begins in `ended_states_`.
    size_t offset;
  };

  absl::Status Begin(const Actor& actor, const proto::Unit& unit,
                     std::span<const std::byte> whole_states);
  void StartEpisode(const Actor& actor, int env, int64_t index, int64_t start_step);
  // Samples an action, stores it with its observation, and returns the environment's targets.
  std::span<const float> Explore(const Actor& actor, int env, int step);
  void RecordStep(const Actor& actor, int env, int step, const task::StepResult& result);
  void DiscardEpisode(int env, int last_step);
  proto::UnitResult Finish(const proto::Unit& unit);

  EnvironmentBatch batch_;
  Plan plan_;
  Random seed_;
  Watcher watcher_;

  // The remaining members describe the unit that is being run.
  int first_env_ = 0;
  int env_count_ = 0;
  int64_t first_step_ = 0;
  std::vector<float> first_memories_;
  std::vector<float> observations_;
  std::vector<float> actions_;
  std::vector<float> log_probabilities_;
  std::vector<float> rewards_;
  std::vector<StepOutcome> outcomes_;
  // The final states of finished episodes are copied here, and become records after the step loop.
  std::vector<Ending> endings_;
  std::vector<std::byte> ended_states_;
  std::vector<float> noise_;
};

}  // namespace landfall::rollout
