#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "common/base/random.h"

namespace landfall::task {

// The noise model of a stereo or structured-light camera. CameraSensor documents each member.
struct DepthFaults {
  // `depth` is in m and in rows of `width`, with 0 for no return. `is_shiny` takes a pixel's index.
  void ApplyNoise(int width, absl::FunctionRef<bool(size_t)> is_shiny, Random& random,
                  std::span<float> depth) const;

  double gaussian_m = 0;
  double correlation_px = 0;
  double disparity_step_per_m = 0;
  double edge_dropout = 0;
  double edge_bleeding = 0;
  double shiny_dropout = 0;
  double flicker = 0;
};

// Returns the depth of whichever of the pixel's four neighbours differs most from it, if the two
// are over 8% apart. Otherwise the pixel is not on an edge, and this returns 0.
float AcrossEdge(std::span<const float> depth, int width, size_t pixel);

}  // namespace landfall::task
