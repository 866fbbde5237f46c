#pragma once

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// Finds the feet and a standing pose, and scales the Go2's settings to the robot. This changes the
// pose of `robot`, which must outlive the result.
absl::StatusOr<Drafter> WalkerDrafter(const Anatomy& robot);

}  // namespace landfall::init
