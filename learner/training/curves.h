#pragma once

#include <functional>
#include <string>
#include <vector>

#include "learner/training/update_report.h"
#include "proto/experiment.pb.h"

namespace landfall::learner {

// A quantity that is followed from update to update. NaN means that it was not measured.
struct Curve {
  // The column of metrics.csv.
  std::string name;
  std::string help;
  // Its Prometheus name after "landfall_run_". One that ends in "_total" is a counter.
  std::string metric;
  // For a reward term, its name, which is a label of the metric.
  std::string term;
  std::function<double(const UpdateReport&)> value;
};

std::vector<Curve> CurvesOf(const proto::Experiment& experiment);

}  // namespace landfall::learner
