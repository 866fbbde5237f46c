#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/file/deployment.h"
#include "proto/unit.pb.h"
#include "task/rollout/actor.h"
#include "task/rollout/environment_batch.h"

namespace landfall::rollout {

// The most episodes in one evaluation unit, and in one request to the learner.
inline constexpr int kUnitEpisodes = 8;
inline constexpr int kMostRequestEpisodes = 10'000;

// Returns a unit of at most `most` episodes of `all`, starting `offset` episodes in.
proto::EvaluationUnit PartOf(const proto::EvaluationUnit& all, int offset, int most);

sim::EngineKind EngineOf(const proto::EvaluationUnit& unit);
void SetEngine(sim::EngineKind engine, proto::EvaluationUnit& unit);
// Fails if the engine cannot simulate the task.
absl::Status CheckEngine(const task::Task& task, sim::EngineKind engine);

// Runs evaluation units. An episode depends on the seed and its number, not on the unit that it is
// in, and never repeats a training episode. Use one per thread.
class EvaluationRunner {
 public:
  // A watcher is called after the reset and after each step that does not diverge. While one is
  // set, episodes run one after another instead of together.
  using Watcher = std::function<void(task::Environment&, sim::State)>;

  // `engine` must pass CheckEngine, and every unit passed to Run must ask for it.
  explicit EvaluationRunner(std::shared_ptr<const task::Task> task,
                            sim::EngineKind engine = sim::EngineKind::kMujoco);

  // Returns the episodes' records in order. Fails if an episode cannot start, or once `cancel` is
  // set.
  absl::StatusOr<std::vector<proto::EpisodeRecord>> Run(const Actor& actor,
                                                        const proto::EvaluationUnit& unit,
                                                        const std::atomic<bool>& cancel = false);

  void set_watcher(Watcher watcher) { watcher_ = std::move(watcher); }

 private:
  // Runs an episode for each of the `records`, from number `first` on, each in a lane of its own.
  void RunBatch(const Actor& actor, const proto::EvaluationUnit& unit, int first,
                const std::optional<policy::SafetySpec>& safety, const std::atomic<bool>& cancel,
                std::span<proto::EpisodeRecord> records);

  EnvironmentBatch batch_;
  Watcher watcher_;
};

}  // namespace landfall::rollout
