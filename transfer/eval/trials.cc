#include "transfer/eval/trials.h"

#include <algorithm>
#include <atomic>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/base/thread_pool.h"
#include "task/rollout/evaluation_runner.h"

namespace landfall::transfer {
namespace {

using ProgressCallback = std::function<void(int finished, const char* note)>;

absl::StatusOr<Episodes> RunLocally(const Scenario& scenario, const proto::EvaluationUnit& all,
                                    int max_threads, const ProgressCallback& show) {
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor,
                        rollout::Actor::Create(*scenario.task, scenario.version));
  Episodes episodes(all.episodes());
  std::atomic<int> next = 0;
  absl::Mutex mutex;
  absl::Status status;
  int finished = 0;
  // Only lanes gain from running several episodes together.
  const int part = all.in_lanes() ? rollout::kUnitEpisodes : 1;
  const int threads = std::min(max_threads, all.episodes());
  ThreadPool(threads - 1).ParallelFor(threads, [&](int /*thread*/) {
    rollout::EvaluationRunner runner(scenario.task, rollout::EngineOf(all));
    for (int index = next.fetch_add(part); index < all.episodes(); index = next.fetch_add(part)) {
      auto records = runner.Run(actor, rollout::PartOf(all, index, part));
      const absl::MutexLock lock(mutex);
      status.Update(records.status());
      if (!status.ok()) return;
      std::ranges::move(*records, episodes.begin() + index);
      show(finished += static_cast<int>(records->size()), "");
    }
  });
  ABSL_RETURN_IF_ERROR(status);
  return episodes;
}

absl::StatusOr<Episodes> RunOnFleet(const Scenario& scenario, const proto::EvaluationUnit& all,
                                    const rpc::ControlClient& fleet, const ProgressCallback& show) {
  proto::EvaluateRequest request;
  *request.mutable_bundle() = scenario.task->bundle;
  *request.mutable_version() = scenario.version;
  Episodes episodes;
  for (int done = 0; done < all.episodes(); done += request.episodes().episodes()) {
    *request.mutable_episodes() = rollout::PartOf(all, done, rollout::kMostRequestEpisodes);
    ABSL_ASSIGN_OR_RETURN(const proto::EvaluateReply last,
                          fleet.Evaluate(request, [&](const proto::EvaluateReply& reply) {
                            show(done + reply.finished(),
                                 reply.has_workers() ? "" : ", waiting for workers");
                          }));
    episodes.insert(episodes.end(), last.episodes().begin(), last.episodes().end());
  }
  return episodes;
}

}  // namespace

absl::StatusOr<Episodes> Trials::Run(const Scenario& scenario, const Batch& batch) {
  proto::EvaluationUnit all;
  all.set_seed(seed);
  all.set_episodes(batch.episodes);
  all.set_episodes_per_draw(batch.episodes_per_draw);
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(*scenario.task, batch.engine));
  rollout::SetEngine(batch.engine, all);
  all.set_zero_actions(batch.zero_actions);
  if (!batch.zero_actions) all.set_safety(scenario.safety);
  total_episodes += batch.episodes;
  const ProgressCallback progress = [&](int finished, const char* note) {
    show(static_cast<double>(finished) / batch.episodes,
         absl::StrCat(batch.label, ": ", finished, " of ", batch.episodes, " episodes", note));
  };
  return fleet ? RunOnFleet(scenario, all, *fleet, progress)
               : RunLocally(scenario, all, threads, progress);
}

}  // namespace landfall::transfer
