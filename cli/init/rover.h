#pragma once

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// Finds a base's driven wheels and the joints that steer them, and scales the obstacle course to
// its size. `robot` must outlive the result.
absl::StatusOr<Drafter> RoverDrafter(const Anatomy& robot);

}  // namespace landfall::init
