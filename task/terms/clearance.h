// Keeps a free body above the ground when an episode starts or an event moves it.
#pragma once

#include "sim/engine/world.h"

namespace landfall::task {

// The height above the ground of the lowest point of the colliding geoms in the tree at `root`.
double ClearanceOf(int root, sim::MutablePhysics& physics);

// Raises or lowers the tree at `root`, which has a free joint, from its present `clearance` to the
// wanted one.
void Lift(int root, double clearance, double wanted, sim::MutablePhysics& physics);

}  // namespace landfall::task
