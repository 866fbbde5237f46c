#include "worker/worker.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "worker/session.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

void Pause(absl::Duration duration, const std::atomic<bool>& stop) {
  const absl::Time end = absl::Now() + duration;
  while (!stop && absl::Now() < end) absl::SleepFor(kFirstPause);
}

}  // namespace

absl::Status RunWorker(const Options& options, telemetry::Metrics& metrics,
                       const std::atomic<bool>& stop) {
  WorkerMetrics series(metrics);
  series.threads.Set(options.threads);
  absl::Duration pause = kFirstPause;
  bool announced = false;
  while (!stop) {
    const SessionEnd end = RunSession(options, series, stop);
    if (stop) break;
    if (absl::IsFailedPrecondition(end.status)) return end.status;
    if (end.was_welcomed || !announced) {
      LOG(INFO) << (end.was_welcomed ? "lost the learner at " : "waiting for a learner at ")
                << options.learner.ToString() << " (" << end.status.message() << ")";
      announced = true;
    }
    pause = end.was_welcomed ? kFirstPause : std::min(2 * pause, kLongestPause);
    Pause(pause, stop);
  }
  return absl::OkStatus();
}

}  // namespace landfall::worker
