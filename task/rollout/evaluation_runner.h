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

// Episodes to a unit, and to a request to the learner.
inline constexpr int kUnitEpisodes = 8;
inline constexpr int kMostRequestEpisodes = 10'000;

// Those of `all` from its episode `offset` on, at most `most`.
proto::EvaluationUnit PartOf(const proto::EvaluationUnit& all, int offset, int most);

// Runs evaluation units. An episode depends on the seed and its number, not on the unit that it is
// in, and never repeats one of training. Use one per thread.
class EvaluationRunner {
 public:
  // It is called after the reset and after each step that does not diverge. With one, episodes run
  // one after another instead of together.
  using Watcher = std::function<void(task::Environment&, sim::State)>;

  // Its units must be for the same engine.
  EvaluationRunner(std::shared_ptr<const task::Task> task, bool in_bullet);

  // The episodes in order. Fails if one cannot start, or once `cancel` is set.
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
