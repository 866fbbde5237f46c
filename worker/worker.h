#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "common/rpc/channel.h"
#include "common/telemetry/metrics.h"

namespace landfall::worker {

struct Options {
  rpc::Target learner;
  // Returns `learner` with the credentials that are on disk now.
  std::function<absl::StatusOr<rpc::Target>()> reread_learner;
  int threads = 1;
  // The worker's name in the learner's lists, logs and metrics.
  std::string name;
  std::string metrics_address;
};

// Runs units for the learner, connecting again whenever the stream breaks, until `stop` is set.
// Then it finishes the units that it holds. It reads its credentials anew for each connection.
// Fails only if the learner turns this worker away.
absl::Status RunWorker(Options options, telemetry::Metrics& metrics, const std::atomic<bool>& stop);

}  // namespace landfall::worker
