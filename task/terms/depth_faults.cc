#include "task/terms/depth_faults.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/render/camera.h"

namespace landfall::task {
namespace {

// Generates standard normal values row by row. The correlation between two pixels is exp(-(|dx| +
// |dy|) / correlation_px).
class NoiseField {
 public:
  NoiseField(int width, double correlation_px)
      : width_(width),
        correlation_(correlation_px > 0 ? static_cast<float>(std::exp(-1 / correlation_px)) : 0),
        innovation_(std::sqrt(1 - correlation_ * correlation_)) {}

  std::span<const float> NextRow(Random& random) {
    std::array<float, sim::kLongestImageSide> line{};
    random.FillNormal(std::span(line).first(width_));
    for (size_t x = 1; x < width_; ++x)
      line[x] = correlation_ * line[x - 1] + innovation_ * line[x];
    for (size_t x = 0; x < width_; ++x)
      row_[x] = has_begun_ ? correlation_ * row_[x] + innovation_ * line[x] : line[x];
    has_begun_ = true;
    return std::span(row_).first(width_);
  }

 private:
  size_t width_;
  float correlation_;
  float innovation_;
  bool has_begun_ = false;
  std::array<float, sim::kLongestImageSide> row_{};
};

}  // namespace

float AcrossEdge(std::span<const float> depth, int width, size_t pixel) {
  constexpr float kLeastJump = 0.08F;
  const float own = depth[pixel];
  float across = own;
  const auto consider = [&](size_t neighbour) {
    if (depth[neighbour] > 0 && std::abs(depth[neighbour] - own) > std::abs(across - own))
      across = depth[neighbour];
  };
  const size_t row = width;
  if (pixel % row > 0) consider(pixel - 1);
  if (pixel % row + 1 < row) consider(pixel + 1);
  if (pixel >= row) consider(pixel - row);
  if (pixel + row < depth.size()) consider(pixel + row);
  return std::abs(across - own) > kLeastJump * std::min(own, across) ? across : 0;
}

void DepthFaults::ApplyNoise(int width, absl::FunctionRef<bool(size_t)> is_shiny, Random& random,
                             std::span<float> depth) const {
  // The array is left uninitialised, because clearing it would take longer than the rest.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  std::array<float, size_t{sim::kLongestImageSide} * sim::kLongestImageSide> room;
  std::ranges::copy(depth, room.begin());
  const std::span<const float> truth(room.data(), depth.size());
  NoiseField field(width, correlation_px);
  for (size_t pixel = 0; pixel < depth.size();) {
    for (const float noise : field.NextRow(random)) {
      const size_t at = pixel++;
      double z = truth[at];
      if (z == 0) continue;
      double kept = (1 - flicker) * (is_shiny(at) ? 1 - shiny_dropout : 1);
      if (const double across = AcrossEdge(truth, width, at); across > 0) {
        kept *= 1 - edge_dropout;
        if (random.Uniform() < edge_bleeding) z = std::lerp(z, across, random.Uniform());
      }
      // The noise is the same size at every disparity, so the error in depth grows with the square
      // of the depth.
      double disparity = 1 / z - gaussian_m * noise;
      if (disparity_step_per_m > 0)
        disparity = std::round(disparity / disparity_step_per_m) * disparity_step_per_m;
      depth[at] = disparity > 0 && random.Uniform() < kept ? static_cast<float>(1 / disparity) : 0;
    }
  }
}

}  // namespace landfall::task
