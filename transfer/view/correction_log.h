#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/log.h"
#include "task/environment/environment.h"

namespace landfall::transfer {

// Writes the steps of a simulated episode as the runtime would, and keeps that log if an operator
// corrected any. A steered episode has no end, so its steps are not held in memory.
class CorrectionLog {
 public:
  // For the `path` trial.csv, the logs are trial_001.csv, trial_002.csv and so on.
  CorrectionLog(std::string path, const task::Task& task);
  CorrectionLog(const CorrectionLog&) = delete;
  CorrectionLog& operator=(const CorrectionLog&) = delete;
  ~CorrectionLog();

  // Call it between Act, which gave the `targets`, and the step.
  absl::Status Add(task::Environment& environment, std::span<const float> targets,
                   bool is_corrected, const std::string& weights_sha256);

  // Ends the episode. Returns whether it left a log.
  absl::StatusOr<bool> EndEpisode();

 private:
  absl::Status StartEpisode(const std::string& weights_sha256);

  std::string path_;
  policy::ControllerSpec controller_;
  // The actor's inputs, and then what else a replay needs.
  std::vector<policy::InputSpec> inputs_;
  // The file of the episode under way. No pattern for the finished logs matches its name.
  std::string draft_;
  std::unique_ptr<runtime::Log> log_;
  int64_t steps_ = 0;
  bool has_corrections_ = false;
};

}  // namespace landfall::transfer
