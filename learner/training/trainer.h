#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/thread_pool.h"
#include "common/store/run_folder.h"
#include "common/telemetry/metrics.h"
#include "learner/fleet/dispatcher.h"
#include "learner/training/agent.h"
#include "learner/training/curve_log.h"
#include "learner/training/run_metrics.h"
#include "learner/training/stall_watch.h"
#include "learner/training/team.h"
#include "proto/report.pb.h"
#include "task/curriculum/curriculum.h"
#include "task/rollout/exploits.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

inline constexpr int kDefaultCheckpointIntervalS = 15;

// The resources that all runs in one process share.
struct Resources {
  Dispatcher& dispatcher;
  // The threads that compute policy updates.
  ThreadPool& pool;
  telemetry::Metrics& metrics;
  // The most work that a crash can lose, besides the update in progress.
  int checkpoint_interval_s = kDefaultCheckpointIntervalS;
  MakeTeam make_team = [](const TeamSpec& /*spec*/) { return std::make_unique<Team>(); };
};

// Takes one run from a checkpoint to its budget. Update r reads round r and publishes policy
// version r + 1. Used by one thread.
class Trainer {
 public:
  // Called after each update and several times a second in between. Cancelled stops the run, and
  // any other error fails it.
  using Poll = std::function<absl::Status(const proto::Summary&)>;

  // `id` labels the run's metrics and `log_prefix` starts its log lines.
  struct Identity {
    std::string id;
    std::string log_prefix;
  };

  static absl::StatusOr<std::unique_ptr<Trainer>> Create(
      std::shared_ptr<const rollout::TaskSpec> task_spec, const store::RunFolder& folder,
      proto::Checkpoint checkpoint, Resources resources, Identity identity);

  // Trains, and returns the final summary, whose state says how the run ended. However it ends, the
  // last update is saved if the disk allows. The summary describes the last saved checkpoint.
  proto::Summary Run(const Poll& poll);

  // As of the last checkpoint.
  [[nodiscard]] const proto::Summary& summary() const { return saved_; }
  // Why Run failed, if it did.
  [[nodiscard]] const absl::Status& failure() const { return failure_; }

 private:
  Trainer(std::shared_ptr<const rollout::TaskSpec> task_spec, store::RunFolder folder,
          proto::Checkpoint checkpoint, Resources resources, Identity identity, CurveLog curves,
          ppo::Executor executor);

  absl::Status Train(int64_t job, const Poll& poll);
  absl::StatusOr<UpdateReport> Update(const Round& round);
  void CountEpisodes(const Round& round);
  void NoteDivergence(const proto::UnitResult& result, const proto::EpisodeRecord& episode);
  void AdvanceCurriculum();
  void WarnOfStalls();
  void WarnOfExploits();
  absl::Status CheckHealth(const ppo::UpdateStats& stats);
  void AddVersion();
  void NoteTime();
  void ShowIdleMetrics() const;
  absl::Status SaveCheckpoint();
  [[nodiscard]] bool WindowMayHoldTeachersEpisodes() const;
  void UpdateBest();
  [[nodiscard]] proto::Summary Summarize() const;

  std::shared_ptr<const rollout::TaskSpec> task_spec_;
  rollout::Plan plan_;
  store::RunFolder folder_;
  Resources resources_;
  Identity identity_;
  CurveLog curves_;
  RunMetrics metrics_;
  std::unique_ptr<Team> team_;

  // The state that a checkpoint holds.
  proto::RunTotals totals_;
  Agent agent_;
  task::Curriculum curriculum_;
  std::deque<proto::PolicyVersion> versions_;
  std::vector<ShardStates> states_;
  std::string weights_sha256_;
  std::string warm_start_sha256_;
  std::optional<proto::Score> best_;

  // The summary as of the last checkpoint.
  proto::Summary saved_;
  absl::Status failure_;
  int wasted_updates_in_a_row_ = 0;
  FleetUsage usage_;
  rollout::ExploitWatch exploits_;
  size_t exploit_warnings_ = 0;
  // One watch for each curriculum track.
  std::vector<StallWatch> stalls_;
  // Whether a divergence has been saved since the last checkpoint.
  bool has_saved_divergence_ = false;
  // When the wall time would have been 0, had the run never been stopped or without workers.
  std::chrono::steady_clock::time_point origin_;
  // The totals after the updates of the last few seconds, for the throughput.
  std::deque<proto::RunTotals> recent_;
};

}  // namespace landfall::learner
