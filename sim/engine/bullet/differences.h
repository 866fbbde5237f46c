#pragma once

#include <string>
#include <vector>

#include "sim/simulator.h"

namespace landfall::sim::bullet {

// Whether Engine has the model's equality constraint of this index.
bool Represents(const mjModel& model, ptrdiff_t equality);

// What Engine leaves out of `world` or represents otherwise, a sentence each.
std::vector<std::string> Differences(const World& world);

}  // namespace landfall::sim::bullet
