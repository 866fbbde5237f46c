#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "learner/training/update_report.h"
#include "proto/experiment.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// A quantity that is followed from update to update. NaN means that it was not measured.
struct Curve {
  // The column of metrics.csv.
  std::string name;
  std::string help;
  // Its Prometheus name after "landfall_run_". One that ends in "_total" is a counter.
  std::string metric;
  std::map<std::string, std::string> labels;
  std::function<double(const UpdateReport&)> value;
};

std::vector<Curve> CurvesOf(const rollout::TaskSpec& task_spec);

}  // namespace landfall::learner
