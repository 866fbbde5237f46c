#pragma once

#include "absl/time/time.h"
#include "common/rpc/expiry.h"
#include "common/telemetry/metrics.h"

namespace landfall::worker {

// A worker's Prometheus metrics. Thread-safe, except for ShowExpiry.
struct WorkerMetrics {
  explicit WorkerMetrics(telemetry::Metrics& metrics) : group(metrics) {}

  // Creates the expiry gauge on first use, so that a worker without credentials does not export it.
  void ShowExpiry(absl::Time time) {
    if (expiry == nullptr) expiry = &group.Gauge(rpc::kExpiryMetric, rpc::kExpiryHelp);
    expiry->Set(static_cast<double>(absl::ToUnixSeconds(time)));
  }

  telemetry::SeriesGroup group;
  prometheus::Gauge* expiry = nullptr;
  prometheus::Gauge& threads = group.Gauge("worker_threads", "Threads that run units.");
  prometheus::Gauge& connected =
      group.Gauge("worker_connected", "1 while the stream to the learner is open.");
  prometheus::Counter& units = group.Counter("worker_units_total", "Units that were run.");
  prometheus::Counter& samples =
      group.Counter("worker_samples_total", "Control steps that were simulated.");
  prometheus::Counter& busy_seconds =
      group.Counter("worker_busy_seconds_total", "Time spent in units, summed over the threads.");
};

}  // namespace landfall::worker
