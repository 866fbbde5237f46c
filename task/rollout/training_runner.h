#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/step_outcome.h"
#include "proto/unit.pb.h"
#include "task/rollout/actor.h"
#include "task/rollout/environment_batch.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {

// Runs training units. A result depends on the task, the actor and the unit alone; all that a
// runner keeps between units is buffers. Use one per thread.
class TrainingRunner {
 public:
  // Called after each step and before any reset, with the environment's number in the run.
  using Watcher = std::function<void(int env, sim::State, const task::StepResult&)>;

  // The number of `lanes` changes no result.
  explicit TrainingRunner(std::shared_ptr<const task::Task> task, int lanes = 1);

  // Fails only for a unit that does not fit the task, or once `cancel` is set.
  absl::StatusOr<proto::UnitResult> Run(const Actor& actor, const proto::Unit& unit,
                                        const std::atomic<bool>& cancel = false);

  task::Environment& environment() { return batch_.environment(); }
  void set_watcher(Watcher watcher) { watcher_ = std::move(watcher); }

 private:
  struct Ending {
    int env;
    int step;
    // Its place in `ended_states_`.
    size_t offset;
  };

  absl::Status Begin(const Actor& actor, const proto::Unit& unit);
  void StartEpisode(const Actor& actor, int env, int64_t index, int64_t start_step);
  // Returns the environment's targets.
  std::span<const float> Explore(const Actor& actor, int env, int step);
  void RecordStep(const Actor& actor, int env, int step, const task::StepResult& result);
  void DiscardEpisode(int env, int last_step);
  proto::UnitResult Finish(const proto::Unit& unit);

  EnvironmentBatch batch_;
  Plan plan_;
  Random seed_;
  Watcher watcher_;

  // Of the unit in hand.
  int first_env_ = 0;
  int env_count_ = 0;
  int64_t first_step_ = 0;
  std::vector<float> first_memories_;
  std::vector<float> observations_;
  std::vector<float> actions_;
  std::vector<float> log_probabilities_;
  std::vector<float> rewards_;
  std::vector<StepOutcome> outcomes_;
  // Finished episodes are set aside whole, and turned into messages after the step loop.
  std::vector<Ending> endings_;
  std::vector<std::byte> ended_states_;
  std::vector<float> noise_;
};

}  // namespace landfall::rollout
