#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "common/sim/model.h"

namespace landfall::sim {

// What turns a robot's model into the experiment's: a free joint, names for nameless geoms, the
// ground and the objects.
absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Experiment& experiment);

}  // namespace landfall::sim
