#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller.h"

namespace landfall::task {

// Returns the action for which Controller::Act, starting from `memory`, comes nearest to `targets`.
// Where limits make several actions equally good, it returns any of them.
std::vector<float> FindAction(policy::Controller& controller, std::span<const float> memory,
                              std::span<const float> targets);

}  // namespace landfall::task
