#pragma once

#include "sim/engine/world.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// Adds whole turns to the hinges' positions and position targets, so that the positions are
// continuous and within their ranges, and the targets are on the same turn as the positions. A
// column that spans more than a turn does not wrap, and is left as it is.
void UnwrapAngles(const sim::World& world, Recording& recording);

}  // namespace landfall::transfer
