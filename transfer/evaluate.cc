#include "transfer/evaluate.h"

#include <algorithm>
#include <atomic>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/base/thread_pool.h"
#include "common/rollout/evaluation_runner.h"
#include "common/rollout/load.h"
#include "common/store/run_folder.h"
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
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(options.conditions.empty()
                                                               ? folder.experiment_file().string()
                                                               : options.conditions,
                                                           options.overrides));
  task::Progress progress = task::EndOf(task->syllabus);
  // Hard limits may be out of any policy's reach, so a run is judged on the ranges that it learned.
  const auto& learned = checkpoint.curriculum().widenings();
  if (options.conditions.empty()) {
    progress.steps.clear();
    if (learned.size() == task->syllabus.widenings_size()) {
      for (const auto& widening : learned) progress.steps.push_back(widening.step());
    }
  }
  const int last_stage = progress.stages[0];
  const int stage = options.stage.value_or(last_stage);
  if (stage > last_stage) {
    return absl::InvalidArgumentError(
        absl::StrCat("--stage: the run has stages 0 to ", last_stage, ", not ", stage));
  }
  proto::PolicyVersion version = *checkpoint.versions().rbegin();
  progress.stages[0] = stage;
  *version.mutable_conditions() = task::EvaluationConditions(task->syllabus, progress);
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor, rollout::Actor::Create(*task, version));
  ABSL_ASSIGN_OR_RETURN(const auto episodes, RunEpisodes(task, actor, options, show));

  proto::EvalReport report = SummarizeEpisodes(*task, episodes);
  report.set_stage(stage);
  for (int i = 0; i < std::ssize(task->randomizers); ++i) {
    proto::EvalReport::Range& range = (*report.mutable_ranges())[task->randomizers[i].name];
    range.set_low(version.conditions().ranges(i).low());
    range.set_high(version.conditions().ranges(i).high());
  }
  report.set_seed(options.seed);
  report.set_engine("mujoco");
  report.set_samples(checkpoint.totals().samples());
  report.set_weights_sha256(checkpoint.weights_sha256());
  return report;
}

}  // namespace landfall::transfer
