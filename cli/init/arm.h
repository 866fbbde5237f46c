#pragma once

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// Finds the tool and a pose from which it moves freely, and derives gains from the inertia.
// Poses the robot, which must outlive the result.
absl::StatusOr<Drafter> ArmDrafter(const Anatomy& robot);

}  // namespace landfall::init
