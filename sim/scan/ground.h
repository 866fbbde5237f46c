#pragma once

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "sim/scan/scan_file.h"

namespace landfall::sim::scan {

// Turns the terrain's elevation image, point cloud or mesh into a grid of heights.
absl::StatusOr<Result> TakeInTerrain(const proto::Terrain& terrain);

}  // namespace landfall::sim::scan
