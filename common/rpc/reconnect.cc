#include "common/rpc/reconnect.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/rpc/expiry.h"

namespace landfall::rpc {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(50);
constexpr absl::Duration kLongestBackoff = absl::Seconds(2);
// When credentials are renewed, the learner may have its new token before a worker does. Kubernetes
// takes up to about two minutes to bring a changed Secret into a Pod.
constexpr absl::Duration kTokenGrace = absl::Minutes(3);
// In an upgrade, new workers may start before the old learner has saved its runs and been replaced.
constexpr absl::Duration kUpgradeGrace = absl::Minutes(5);

// Whether the learner rejected this member, so that reconnecting would get the same answer.
bool IsRefusal(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsAborted(status) ||
         absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

// Decides which refusals a member sits out, and for how long.
class RefusalGrace {
 public:
  // Call it after every session. Returns whether the session ended in a refusal that may pass.
  bool Covers(const SessionEnd& end, const Target& learner) {
    if (end.was_welcomed) token_end_ = upgrade_end_ = absl::InfiniteFuture();
    if (absl::IsUnauthenticated(end.status)) return Lasts(token_end_, kTokenGrace);
    // Such a learner is of another build or has other settings. On loopback no rollout is under
    // way, and `landfall train` should fail at once if its programs differ.
    return absl::IsFailedPrecondition(end.status) && !learner.address.IsLoopback() &&
           Lasts(upgrade_end_, kUpgradeGrace);
  }

 private:
  static bool Lasts(absl::Time& end, absl::Duration grace) {
    const absl::Time now = absl::Now();
    end = std::min(end, now + grace);
    return now < end;
  }

  // Each is infinite until the first refusal. A token that was never accepted gets no grace.
  absl::Time token_end_ = absl::InfinitePast();
  absl::Time upgrade_end_ = absl::InfiniteFuture();
};

void Pause(absl::Duration duration, const std::atomic<bool>& stop) {
  const absl::Time end = absl::Now() + duration;
  while (!stop && absl::Now() < end) absl::SleepFor(kFirstBackoff);
}

// Files that are being replaced may be missing or half written. The member then keeps the
// credentials that it read last.
void RereadCredentials(Member& member) {
  absl::StatusOr<Target> learner = member.reread_learner();
  if (learner.ok()) {
    member.learner = *std::move(learner);
  } else {
    LOG_EVERY_N_SEC(WARNING, 60) << learner.status().message() << "; keeping the last credentials";
  }
}

}  // namespace

absl::Status StayConnected(Member member, const std::function<SessionEnd(const Target&)>& session,
                           telemetry::Metrics& metrics, const std::atomic<bool>& stop) {
  telemetry::SeriesGroup series(metrics);
  // A member without credentials does not export it.
  prometheus::Gauge* expiry_gauge = nullptr;
  absl::Duration pause = kFirstBackoff;
  std::string last_reason;
  ExpiryWarning expiry_warning(kAuthorityFile);
  RefusalGrace grace;
  for (; !stop; RereadCredentials(member)) {
    if (const auto& credentials = member.learner.credentials) {
      const absl::Time expiry = ExpiryOf(*credentials);
      if (expiry_gauge == nullptr) expiry_gauge = &series.Gauge(kExpiryMetric, kExpiryHelp);
      expiry_gauge->Set(static_cast<double>(absl::ToUnixSeconds(expiry)));
      expiry_warning.Set(expiry);
    }
    const SessionEnd end = session(member.learner);
    if (stop) break;
    const bool may_pass = grace.Covers(end, member.learner);
    if (IsRefusal(end.status) && !may_pass) {
      return absl::AbortedError(
          absl::StrCat("the learner turned this ", member.noun, " away: ", end.status.message()));
    }
    const std::string reason = ExplainUnreachable(member.learner, end.status.message());
    if (end.was_welcomed || reason != last_reason) {
      LOG(LEVEL(may_pass ? absl::LogSeverity::kWarning : absl::LogSeverity::kInfo))
          << (end.was_welcomed ? "lost the learner at " : "waiting for a learner at ")
          << member.learner.address.ToString() << " (" << reason << ")";
      last_reason = reason;
    }
    pause = end.was_welcomed ? kFirstBackoff : std::min(2 * pause, kLongestBackoff);
    Pause(pause, stop);
  }
  return absl::OkStatus();
}

std::string DefaultMemberName() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::StrCat(host.data(), "-", getpid());
}

}  // namespace landfall::rpc
