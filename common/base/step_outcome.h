#pragma once

#include <cstdint>

namespace landfall {

// What a control step did to its episode. The values go over the wire.
enum class StepOutcome : uint8_t {
  kContinued = 0,
  // A termination term ended the episode, so no future reward is bootstrapped.
  kTerminated = 1,
  // The episode reached its time limit. Its return is bootstrapped from the value of the final
  // observation.
  kTimedOut = 2,
  // The physics of this episode diverged, at this step or later in the same round. The step is left
  // out of learning.
  kDiverged = 3,
};

}  // namespace landfall
