#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller.h"

namespace landfall::task {

// The action for which Act, from `memory`, comes nearest to `targets`. Where limits make several
// equal, it is any of them.
std::vector<float> FindAction(policy::Controller& controller, std::span<const float> memory,
                              std::span<const float> targets);

}  // namespace landfall::task
