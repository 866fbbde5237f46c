#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/engine/world.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// A common wiring fault, and what undoes it in a recording.
struct Repair {
  // The `kind` of the Discrepancy that reports this fault.
  std::string kind;
  // What is wrong, and in which signals.
  std::string fault;
  std::string where;
  std::function<void(Recording&)> apply;
  // The joints whose signs the repair flips, or which it swaps with the matching `partners`.
  std::vector<int> joints;
  std::vector<int> partners;
};

// Every repair that applies to this robot. Simple repairs come first, so that they win a tie.
std::vector<Repair> RepairsFor(const sim::World& world);

}  // namespace landfall::transfer
