#pragma once

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "sim/scan/scan_file.h"

namespace landfall::sim::scan {

// Cuts the object's first mesh into convex parts. The cut is remembered in the user's cache folder,
// under a hash of the repaired surface.
absl::StatusOr<Result> TakeInObject(const proto::SceneObject& object);

}  // namespace landfall::sim::scan
