#include "worker/worker.h"

#include "common/rpc/reconnect.h"
#include "worker/session.h"
#include "worker/worker_metrics.h"

namespace landfall::worker {

absl::Status RunWorker(Options options, telemetry::Metrics& metrics,
                       const std::atomic<bool>& stop) {
  WorkerMetrics series(metrics);
  series.threads.Set(options.threads);
  rpc::ModelCache models;
  const auto session = [&](const rpc::Target& learner) {
    options.learner = learner;
    return RunSession(options, models, series, stop);
  };
  return rpc::StayConnected({"worker", options.learner, options.reread_learner}, session, metrics,
                            stop);
}

}  // namespace landfall::worker
