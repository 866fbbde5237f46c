#include "worker/worker.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "worker/session.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

// Trying again would get the same answer.
bool IsRefusal(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsAborted(status) ||
         absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

void Pause(absl::Duration duration, const std::atomic<bool>& stop) {
  const absl::Time end = absl::Now() + duration;
  while (!stop && absl::Now() < end) absl::SleepFor(kFirstPause);
}

}  // namespace

absl::Status RunWorker(const Options& options, telemetry::Metrics& metrics,
                       const std::atomic<bool>& stop) {
  WorkerMetrics series(metrics);
  series.threads.Set(options.threads);
  rpc::ModelCache models;
  absl::Duration pause = kFirstPause;
  std::string last_reason;
  while (!stop) {
    const SessionEnd end = RunSession(options, models, series, stop);
    if (stop) break;
    if (IsRefusal(end.status)) {
      return absl::AbortedError(
          absl::StrCat("the learner turned this worker away: ", end.status.message()));
    }
    const std::string reason = rpc::ExplainUnreachable(options.learner, end.status.message());
    if (end.was_welcomed || reason != last_reason) {
      LOG(INFO) << (end.was_welcomed ? "lost the learner at " : "waiting for a learner at ")
                << options.learner.address.ToString() << " (" << reason << ")";
      last_reason = reason;
    }
    pause = end.was_welcomed ? kFirstPause : std::min(2 * pause, kLongestPause);
    Pause(pause, stop);
  }
  return absl::OkStatus();
}

}  // namespace landfall::worker
