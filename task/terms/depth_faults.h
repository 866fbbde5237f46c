#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "common/base/random.h"

namespace landfall::task {

// What a stereo or structured-light camera gets wrong. The sensor term describes each.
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

// Of the pixel's four neighbours, the depth that is farthest from its own, if they are over 8%
// apart. Otherwise 0: it is on no edge.
float AcrossEdge(std::span<const float> depth, int width, size_t pixel);

}  // namespace landfall::task
