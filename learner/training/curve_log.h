#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/store/run_folder.h"
#include "learner/training/curves.h"
#include "learner/training/event_log.h"

namespace landfall::learner {

// Writes a run's curves to its metrics.csv and its TensorBoard event file, an entry for each
// update.
class CurveLog {
 public:
  // Discards any entries after `samples`, since a resumed run repeats those updates. The first
  // curve must be the sample count.
  static absl::StatusOr<CurveLog> Open(const store::RunFolder& folder, std::vector<Curve> curves,
                                       int64_t samples);

  absl::Status Add(const UpdateReport& report) const;

 private:
  CurveLog(store::RunFolder folder, std::vector<Curve> curves)
      : folder_(std::move(folder)), events_(folder_.events_folder()), curves_(std::move(curves)) {}

  store::RunFolder folder_;
  EventLog events_;
  std::vector<Curve> curves_;
};

}  // namespace landfall::learner
