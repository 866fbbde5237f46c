#pragma once

#include <string>
#include <vector>

#include "sim/engine/world.h"

namespace landfall::sim::bullet {

// Whether Dynamics simulates the model's equality constraint of this index.
bool Represents(const mjModel& model, ptrdiff_t equality);

// What Dynamics leaves out of `world` or simulates differently from MuJoCo, as one sentence for
// each difference.
std::vector<std::string> Differences(const World& world);

}  // namespace landfall::sim::bullet
