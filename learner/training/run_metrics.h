#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/telemetry/metrics.h"
#include "learner/training/update_report.h"
#include "proto/experiment.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// A running experiment's curves as Prometheus series, labelled `run` and `name`. Not thread-safe.
class RunMetrics {
 public:
  RunMetrics(telemetry::Metrics& metrics, const std::string& run,
             const rollout::TaskSpec& task_spec);

  // A curve that was not measured has no series until a later report measures it.
  void Show(const UpdateReport& report) const;
  void NoteCheckpoint() const { checkpoint_time_.SetToCurrentTime(); }
  prometheus::Counter& redone_updates() { return redone_updates_; }

 private:
  telemetry::SeriesGroup group_;
  prometheus::Gauge& checkpoint_time_;
  prometheus::Counter& redone_updates_;
  std::vector<std::function<void(const UpdateReport&)>> setters_;
};

}  // namespace landfall::learner
