#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "task/curriculum/track.h"

namespace landfall::learner {

// Detects a stalled track: one that is not at its last stage, and whose success rate has not risen
// by 5 points for a third of the budget. The watch starts again when a run resumes.
class StallWatch {
 public:
  explicit StallWatch(int64_t budget_samples) : patience_samples_(budget_samples / 3) {}

  // Call this after each update. Returns a warning once for each stall.
  std::optional<std::string> Check(const task::Track& track, int64_t samples);

 private:
  struct Rise {
    int stage;
    double success_rate;
    int64_t samples;
    bool has_warned = false;
  };

  int64_t patience_samples_;
  std::optional<Rise> last_;
};

}  // namespace landfall::learner
