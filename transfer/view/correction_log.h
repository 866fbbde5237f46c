#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/environment/environment.h"

namespace landfall::transfer {

// Keeps the steps of a simulated episode, and writes them as the runtime would if an operator
// corrected any.
class CorrectionLog {
 public:
  // A steered episode has no end, so the values that are kept of one need a bound.
  static constexpr size_t kMostValues = size_t{32} << 20;

  // For the `path` trial.csv, the logs are trial_001.csv, trial_002.csv and so on.
  CorrectionLog(std::string path, const task::Task& task, size_t most_values = kMostValues);

  // Call it between Act, which gave the `targets`, and the step. Once the episode has
  // `most_values`, it keeps no more steps. It logs a warning then, and at each later takeover.
  void Add(task::Environment& environment, std::span<const float> targets, bool is_corrected);

  // Ends the episode. Returns whether it wrote a log.
  absl::StatusOr<bool> EndEpisode(const std::string& weights_sha256);

 private:
  void DropStep(bool is_corrected);

  std::string path_;
  policy::ControllerSpec controller_;
  // The actor's inputs, and then what else a replay needs.
  std::vector<policy::InputSpec> inputs_;
  size_t most_values_;
  std::vector<float> rows_;
  int kept_steps_ = 0;
  bool has_corrections_ = false;
  // Whether the last step that was dropped was corrected. It is empty until one is dropped.
  std::optional<bool> dropped_correction_;
};

}  // namespace landfall::transfer
