#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "common/rpc/channel.h"
#include "common/telemetry/metrics.h"

namespace landfall::rpc {

struct SessionEnd {
  // Whether the learner accepted this process before the stream ended.
  bool was_welcomed = false;
  absl::Status status;
};

// A process that serves a learner, and may come and go.
struct Member {
  // "worker" or "replica".
  std::string noun;
  Target learner;
  // Returns `learner` with the credentials that are on disk now.
  std::function<absl::StatusOr<Target>()> reread_learner;
};

// Runs one session after another until `stop` is set, with the credentials read anew for each.
// Fails only if the learner turns the member away. A refusal that a renewal or an upgrade may
// soon end is first retried for a few minutes.
absl::Status StayConnected(Member member, const std::function<SessionEnd(const Target&)>& session,
                           telemetry::Metrics& metrics, const std::atomic<bool>& stop);

// The host's name and the process id.
std::string DefaultMemberName();

}  // namespace landfall::rpc
