#pragma once

#include "common/starter/anatomy.h"
#include "common/starter/draft.h"

namespace landfall::starter {

// Finds the feet and a standing pose, and scales the Go2's recipe to the robot.
absl::StatusOr<Draft> DraftWalker(const Anatomy& robot);

}  // namespace landfall::starter
