#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "landfall/runtime.h"

namespace landfall::drive {

// The description of each value of the policy's command.
inline std::vector<LandfallCommandValue> CommandValuesOf(const LandfallRuntime* runtime) {
  std::vector<LandfallCommandValue> values;
  for (int i = 0; const LandfallCommandValue* value = landfall_command_value(runtime, i); ++i)
    values.push_back(*value);
  return values;
}

// Maps a stick, from -1 to 1, onto the range that the gate judged. A stick near its middle asks for
// exactly 0, since none comes to rest exactly there.
inline float StickToCommand(float stick, const LandfallCommandValue& value) {
  constexpr float kDeadZone = 0.05;
  if (std::abs(stick) < kDeadZone) return 0;
  return std::min(std::abs(stick), 1.0F) * (stick > 0 ? value.upper_limit : value.lower_limit);
}

}  // namespace landfall::drive
