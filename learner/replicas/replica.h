#pragma once

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "common/rpc/reconnect.h"
#include "common/telemetry/metrics.h"

namespace landfall::learner {

struct ReplicaOptions {
  rpc::Member member;
  std::string name;
  int threads = 1;
  bool is_network_private = false;
};

// Shares a learner's updates, connecting again whenever the stream breaks, until `stop` is set.
// Fails if the learner turns the replica away, or is on a network that is not known to be private.
absl::Status RunReplica(const ReplicaOptions& options, telemetry::Metrics& metrics,
                        const std::atomic<bool>& stop);

}  // namespace landfall::learner
