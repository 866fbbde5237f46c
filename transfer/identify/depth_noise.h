#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

struct DepthNoiseOptions {
  // A folder of 16-bit PNG files, from a still camera that looks at a still scene.
  std::string folder;
  // The frames are first subsampled to this many columns, to match the policy's camera.
  int width = 32;
  // The depth that a pixel value of 1 stands for, in micrometres.
  int unit_um = 1000;
};

// Fits a depth camera's noise parameters to how its frames differ from their median.
absl::StatusOr<proto::DepthNoiseReport> FitDepthNoise(const DepthNoiseOptions& options);

}  // namespace landfall::transfer
