#pragma once

#include <span>
#include <string_view>

#include "task/environment/environment.h"

namespace landfall::rollout {

// Copies a signal as a robot would measure it, from the environment that was last reset or stepped.
// Returns false if the robot has no signal of that name and size.
bool ReadSensor(task::Environment& environment, std::string_view signal, std::span<float> values);

}  // namespace landfall::rollout
