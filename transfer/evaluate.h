#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace landfall::transfer {

struct EvaluationOptions {
  std::filesystem::path run;
  std::string checkpoint = "latest";
  // An experiment to take everything but the policy from. By default, the run's.
  std::string conditions;
  // Changes to that experiment. They may change the conditions, but not the controller.
  std::vector<std::string> overrides;
  int episodes = 100;
  // By default, the last.
  std::optional<int> stage;
  int seed = 0;
  int threads = 1;
};

// Runs seeded episodes with a checkpoint's mean action. The result does not depend on `threads`.
// `show` gets the number of finished episodes, from one thread at a time.
absl::StatusOr<proto::EvalReport> Evaluate(const EvaluationOptions& options,
                                           const std::function<void(int)>& show);

}  // namespace landfall::transfer
