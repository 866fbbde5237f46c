#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "learner/training/track.h"

namespace landfall::learner {

// Tells when a track's success has not risen by 5 points for a third of the budget, short of its
// last stage. It starts anew when a run resumes.
class StallWatch {
 public:
  explicit StallWatch(int64_t budget_samples) : patience_samples_(budget_samples / 3) {}

  // Call it after each update. Gives a warning, once for each stall.
  std::optional<std::string> Check(const Track& track, int64_t samples);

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
