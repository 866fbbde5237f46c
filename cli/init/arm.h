#pragma once

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// Finds the arm's tool frame and a pose in which the tool can move freely, and derives gains from
// the inertia. This changes the pose of `robot`, which must outlive the result.
absl::StatusOr<Drafter> ArmDrafter(const Anatomy& robot);

}  // namespace landfall::init
