#pragma once

#include "common/starter/anatomy.h"
#include "common/starter/draft.h"

namespace landfall::starter {

// Finds the tool and a pose from which it moves freely, and derives gains from the inertia.
absl::StatusOr<Draft> DraftArm(const Anatomy& robot);

}  // namespace landfall::starter
