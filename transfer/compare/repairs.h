#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/engine/world.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// A common wiring fault, and what undoes it in a recording.
struct Repair {
  // A Discrepancy's.
  std::string kind;
  // What is wrong, and in which signals.
  std::string fault;
  std::string where;
  std::function<void(Recording&)> apply;
  // Those whose signs it flips, or which it swaps, each with the same one of `partners`.
  std::vector<int> joints;
  std::vector<int> partners;
};

// Simple ones first, so that they win a tie.
std::vector<Repair> RepairsFor(const sim::World& world);

}  // namespace landfall::transfer
