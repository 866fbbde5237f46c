#pragma once

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "common/rpc/channel.h"
#include "common/telemetry/metrics.h"

namespace landfall::worker {

struct Options {
  rpc::Target learner;
  int threads = 1;
  // How the learner shows this worker.
  std::string name;
  std::string metrics_address;
};

// Runs units for the learner, connecting again whenever the stream breaks, until `stop` is set.
// Then it finishes the units that it holds. Fails only if the learner turns this worker away.
absl::Status RunWorker(const Options& options, telemetry::Metrics& metrics,
                       const std::atomic<bool>& stop);

}  // namespace landfall::worker
