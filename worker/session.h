#pragma once

#include <atomic>

#include "common/rpc/model_cache.h"
#include "common/rpc/reconnect.h"
#include "worker/worker.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {

// Opens one stream to the learner and runs its units, until the stream breaks or the open units
// have been finished after `stop` was set. Only `models` is kept from one session to the next.
rpc::SessionEnd RunSession(const Options& options, rpc::ModelCache& models, WorkerMetrics& metrics,
                           const std::atomic<bool>& stop);

}  // namespace landfall::worker
