#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "learner/training/update_report.h"
#include "proto/experiment.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// A counter only rises, and its curve gives the running total. A gauge may move either way.
enum class MetricKind : uint8_t { kGauge, kCounter };

// A quantity that is followed from update to update. NaN means that it was not measured.
struct Curve {
  // The column of metrics.csv.
  std::string name;
  std::string help;
  // The curve's Prometheus name, without the prefix "landfall_run_".
  std::string metric;
  std::map<std::string, std::string> labels;
  std::function<double(const UpdateReport&)> value;
  MetricKind kind = MetricKind::kGauge;
};

std::vector<Curve> CurvesOf(const rollout::TaskSpec& task_spec);

}  // namespace landfall::learner
