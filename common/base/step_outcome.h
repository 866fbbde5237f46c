#pragma once

#include <cstdint>

namespace landfall {

// What a control step did to its episode. The values go over the wire.
enum class StepOutcome : uint8_t {
  kContinued = 0,
  // A failure: nothing follows it.
  kTerminated = 1,
  // Cut off by the clock: the value of the final observation stands for what would have followed.
  kTimedOut = 2,
  // The physics of this episode blew up, now or later in the same round. Nothing learns from it.
  kDiverged = 3,
};

}  // namespace landfall
