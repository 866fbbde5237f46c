#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

struct DepthNoiseOptions {
  // Of 16-bit PNG files, from a still camera that looks at a still scene.
  std::string folder;
  // The frames are first thinned to this many columns, as the policy's camera has.
  int width = 32;
  // Of a pixel's value.
  int unit_um = 1000;
};

// Fits a depth camera's faults to how its frames differ from their median.
absl::StatusOr<proto::DepthNoiseReport> FitDepthNoise(const DepthNoiseOptions& options);

}  // namespace landfall::transfer
