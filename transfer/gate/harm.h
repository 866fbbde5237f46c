#pragma once

#include <string>

#include "transfer/eval/trials.h"

namespace landfall::transfer {

// The episodes with a fall, a collision or a safety stop. A termination counts as harm unless it is
// declared `harmless`. A divergence counts too, because what would have followed is unknown.
struct Harms {
  int episodes = 0;
  // The count for each cause, as in "3 by terminations.collided, 1 by safety.workspace".
  std::string causes;
  // A sentence that tells the user how to watch the first harmful episode.
  std::string example;
};

// `flags` are what else `landfall play` needs to show those episodes, each followed by a space.
Harms CountHarms(const task::Task& task, const Episodes& episodes, std::string_view flags = "");

}  // namespace landfall::transfer
