#include "worker/worker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/rpc/expiry.h"
#include "worker/session.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(50);
constexpr absl::Duration kLongestBackoff = absl::Seconds(2);
// When credentials are renewed, the learner may have its new token before a worker does. Kubernetes
// takes up to about two minutes to bring a changed Secret into a Pod.
constexpr absl::Duration kTokenGrace = absl::Minutes(3);

// Whether the learner rejected this worker, so that reconnecting would get the same answer.
bool IsRefusal(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsAborted(status) ||
         absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

void Pause(absl::Duration duration, const std::atomic<bool>& stop) {
  const absl::Time end = absl::Now() + duration;
  while (!stop && absl::Now() < end) absl::SleepFor(kFirstBackoff);
}

// Files that are being replaced may be missing or half written. The worker then keeps the
// credentials that it read last.
void RereadCredentials(Options& options) {
  absl::StatusOr<rpc::Target> learner = options.reread_learner();
  if (learner.ok()) {
    options.learner = *std::move(learner);
  } else {
    LOG_EVERY_N_SEC(WARNING, 60) << learner.status().message() << "; keeping the last credentials";
  }
}

}  // namespace

absl::Status RunWorker(Options options, telemetry::Metrics& metrics,
                       const std::atomic<bool>& stop) {
  WorkerMetrics series(metrics);
  series.threads.Set(options.threads);
  rpc::ModelCache models;
  absl::Duration pause = kFirstBackoff;
  std::string last_reason;
  rpc::ExpiryWarning expiry_warning(rpc::kAuthorityFile);
  // When the worker stops retrying a refused token. It is absent until a learner has accepted this
  // worker, and infinite until one then refuses its token.
  std::optional<absl::Time> grace_end;
  for (; !stop; RereadCredentials(options)) {
    if (const auto& credentials = options.learner.credentials) {
      const absl::Time expiry = rpc::ExpiryOf(*credentials);
      series.ShowExpiry(expiry);
      expiry_warning.Set(expiry);
    }
    const SessionEnd end = RunSession(options, models, series, stop);
    if (stop) break;
    if (end.was_welcomed) grace_end = absl::InfiniteFuture();
    bool awaits_token = false;
    if (grace_end && absl::IsUnauthenticated(end.status)) {
      grace_end = std::min(*grace_end, absl::Now() + kTokenGrace);
      awaits_token = absl::Now() < *grace_end;
    }
    if (IsRefusal(end.status) && !awaits_token) {
      return absl::AbortedError(
          absl::StrCat("the learner turned this worker away: ", end.status.message()));
    }
    const std::string reason = rpc::ExplainUnreachable(options.learner, end.status.message());
    if (end.was_welcomed || reason != last_reason) {
      LOG(INFO) << (end.was_welcomed ? "lost the learner at " : "waiting for a learner at ")
                << options.learner.address.ToString() << " (" << reason << ")";
      last_reason = reason;
    }
    pause = end.was_welcomed ? kFirstBackoff : std::min(2 * pause, kLongestBackoff);
    Pause(pause, stop);
  }
  return absl::OkStatus();
}

}  // namespace landfall::worker
