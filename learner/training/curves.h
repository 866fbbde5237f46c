#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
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

// Writes a run's curves to its metrics.csv, a row for each update.
class CurveLog {
 public:
  // Drops any rows after `samples`: a resumed run does those updates again.
  static absl::StatusOr<CurveLog> Open(const store::RunFolder& folder, std::vector<Curve> curves,
                                       int64_t samples);

  absl::Status Add(const UpdateReport& report) const;

 private:
  CurveLog(std::filesystem::path file, std::vector<Curve> curves)
      : file_(std::move(file)), curves_(std::move(curves)) {}

  std::filesystem::path file_;
  std::vector<Curve> curves_;
};

}  // namespace landfall::learner
