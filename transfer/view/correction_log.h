#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/environment/environment.h"

namespace landfall::transfer {

// Keeps the steps of a simulated episode, and writes them as the runtime would if an operator
// corrected any.
class CorrectionLog {
 public:
  // For the `path` trial.csv, the logs are trial_001.csv, trial_002.csv and so on.
  CorrectionLog(std::string path, const task::Task& task);

  // Call it between Act, which gave the `targets`, and the step.
  void Add(task::Environment& environment, std::span<const float> targets, bool is_corrected);

  // Ends the episode. Returns whether it wrote a log.
  absl::StatusOr<bool> EndEpisode(const std::string& weights_sha256);

 private:
  std::string path_;
  policy::ControllerSpec controller_;
  // The actor's inputs, and then what else a replay needs.
  std::vector<policy::InputSpec> inputs_;
  std::vector<float> rows_;
  bool has_corrections_ = false;
};

}  // namespace landfall::transfer
