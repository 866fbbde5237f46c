#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/address.h"
#include "proto/report.pb.h"

namespace landfall::learner {

struct LocalRunOptions {
  std::filesystem::path experiment;
  std::vector<std::string> overrides;
  std::filesystem::path folder;
  // Go on from the folder's checkpoint, if it has one.
  bool resume = false;
  // A run whose weights a new run begins with.
  std::filesystem::path warm_start;
  // Worker processes, and the threads of each. By default they share out the cores.
  int workers = 1;
  std::optional<int> worker_threads;
  Address listen{"127.0.0.1", 0};
  std::optional<Address> metrics;
};

// Trains one experiment with a learner in this process and workers that it starts, over the same
// stream as a cluster's. An error means that training did not begin; otherwise the summary says how
// it ended. `show` is called several times a second.
absl::StatusOr<proto::Summary> TrainLocally(const LocalRunOptions& options,
                                            const std::atomic<bool>& stop,
                                            const std::function<void(const proto::Summary&)>& show);

}  // namespace landfall::learner
