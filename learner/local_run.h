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
  // Whether to continue from the folder's checkpoint, if it has one.
  bool resume = false;
  // The folder of a run whose weights a new run starts from. Empty for none.
  std::filesystem::path warm_start;
  // The number of worker processes, and the threads of each. By default, the cores are divided
  // among the workers.
  int workers = 1;
  std::optional<int> worker_threads;
  // Likewise for the learner processes, of which this is the first.
  int learners = 1;
  std::optional<int> learner_threads;
  Address listen{"127.0.0.1", 0};
  std::optional<Address> metrics;
};

// Trains one experiment with a learner in this process and workers that it starts, over the same
// gRPC stream that a cluster uses. An error means that training did not begin; otherwise the
// summary says how it ended. `show` is called several times a second.
absl::StatusOr<proto::Summary> TrainLocally(const LocalRunOptions& options,
                                            const std::atomic<bool>& stop,
                                            const std::function<void(const proto::Summary&)>& show);

}  // namespace landfall::learner
