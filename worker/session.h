#pragma once

#include <atomic>

#include "absl/status/status.h"
#include "worker/worker.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {

struct SessionEnd {
  // Whether the learner accepted the worker before the stream ended.
  bool was_welcomed = false;
  absl::Status status;
};

// Opens one stream to the learner and works on it until it breaks or `stop` is set. Nothing is
// kept from one session to the next.
SessionEnd RunSession(const Options& options, WorkerMetrics& metrics,
                      const std::atomic<bool>& stop);

}  // namespace landfall::worker
