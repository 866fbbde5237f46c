#include "transfer/evaluate.h"

#include <algorithm>
#include <atomic>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/base/thread_pool.h"
#include "common/rollout/evaluation_runner.h"

#include "common/store/run_folder.h"
#include "transfer/conditions.h"
#include "transfer/evaluation_report.h"

namespace landfall::transfer {
namespace {

constexpr int kEpisodesPerUnit = 8;

absl::StatusOr<std::vector<proto::EpisodeRecord>> RunEpisodes(
    const std::shared_ptr<const task::Task>& task, const rollout::Actor& actor,
    const EvaluationOptions& options, const std::function<void(int)>& show) {
  std::vector<proto::EpisodeRecord> episodes(options.episodes);
  std::atomic<int> next = 0;
  absl::Mutex mutex;
  absl::Status status;
  int finished = 0;
  const int threads =
      std::min(options.threads, (options.episodes + kEpisodesPerUnit - 1) / kEpisodesPerUnit);
  ThreadPool(threads - 1).ParallelFor(threads, [&](int /*thread*/) {
    rollout::EnvironmentBatch batch(task);
    for (int first = 0; (first = next.fetch_add(kEpisodesPerUnit)) < options.episodes;) {
      proto::EvaluationUnit unit;
      unit.set_seed(options.seed);
      unit.set_first_episode(first);
      unit.set_episodes(std::min(kEpisodesPerUnit, options.episodes - first));
      auto records = rollout::RunEvaluationUnit(actor, unit, batch);
      const absl::MutexLock lock(mutex);
      status.Update(records.status());
      if (!status.ok()) return;
      std::ranges::move(*records, &episodes[first]);
      show(finished += unit.episodes());
    }
  });
  ABSL_RETURN_IF_ERROR(status);
  return episodes;
}

}  // namespace

absl::StatusOr<proto::EvalReport> Evaluate(const EvaluationOptions& options,
                                           const std::function<void(int)>& show) {
  const store::RunFolder folder(options.run);
  ABSL_ASSIGN_OR_RETURN(const proto::Checkpoint checkpoint,
                        folder.ReadCheckpoint(options.checkpoint));
  ABSL_ASSIGN_OR_RETURN(const Setting setting, SettingFor(options, checkpoint));
  const auto& [task, conditions] = setting;
  proto::PolicyVersion version = *checkpoint.versions().rbegin();
  *version.mutable_conditions() = conditions;
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor, rollout::Actor::Create(*task, version));
  ABSL_ASSIGN_OR_RETURN(const auto episodes, RunEpisodes(task, actor, options, show));

  proto::EvalReport report = SummarizeEpisodes(*task, episodes);
  report.set_stage(conditions.stage());
  for (int i = 0; i < conditions.ranges_size(); ++i) {
    const bool is_randomizer = i < std::ssize(task->randomizers);
    proto::EvalReport::Range& range =
        (*report.mutable_ranges())[is_randomizer ? task->randomizers[i].name
                                                 : task->syllabus.keys(i)];
    range.set_low(conditions.ranges(i).low());
    range.set_high(conditions.ranges(i).high());
  }
  report.set_seed(options.seed);
  report.set_engine("mujoco");
  report.set_samples(checkpoint.totals().samples());
  report.set_weights_sha256(checkpoint.weights_sha256());
  return report;
}

}  // namespace landfall::transfer
