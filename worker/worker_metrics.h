#pragma once

#include "common/telemetry/metrics.h"

namespace landfall::worker {

// A worker's Prometheus metrics. Thread-safe.
struct WorkerMetrics {
  explicit WorkerMetrics(telemetry::Metrics& metrics) : group(metrics) {}

  telemetry::SeriesGroup group;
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
