#include "transfer/identify/gel_frame.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/median.h"
#include "common/png/png.h"
#include "sim/render/gel.h"

namespace landfall::transfer {
namespace {

constexpr size_t kMostGelFrameBytes = size_t{64} << 20;
constexpr png::Sides kGelSides{32, 4096};
constexpr size_t kBackgroundCells = 6;
// A pixel belongs to a marker if it is darker than the background by this share.
constexpr double kLeastDarkness = 0.25;
constexpr size_t kLeastMarkerPixels = 4;

struct Spot {
  size_t pixels = 0;
  // The sum of the pixels' darkness, and their places weighted by it.
  double darkness = 0;
  double across = 0;
  double down = 0;
};

absl::StatusOr<png::Image> ReadGelFrame(const std::string& path) {
  const absl::StatusOr<std::string> file = ReadFile(path, kMostGelFrameBytes);
  if (!file.ok()) return absl::InvalidArgumentError(file.status().message());
  absl::StatusOr<png::Image> frame = png::Decode(*file, png::Layout::kRgb8, kGelSides);
  if (frame.ok()) return frame;
  return absl::InvalidArgumentError(absl::StrCat(path, " ", frame.status().message()));
}

// Each cell's median, over the pixels whose `darkness` is too little for a marker.
std::vector<double> BackgroundOf(const png::Image& frame, const std::vector<double>& darkness) {
  std::vector<std::vector<int>> levels(3 * kBackgroundCells * kBackgroundCells);
  for (size_t pixel = 0; pixel < darkness.size(); ++pixel) {
    const size_t cell = pixel / frame.width * kBackgroundCells / frame.height * kBackgroundCells +
                        pixel % frame.width * kBackgroundCells / frame.width;
    for (size_t i = 0; i < 3 && darkness[pixel] < kLeastDarkness; ++i)
      levels[3 * cell + i].push_back(frame.bytes[3 * pixel + i]);
  }
  std::vector<double> grid(levels.size());
  for (size_t i = 0; i < grid.size(); ++i) grid[i] = MedianOf(std::move(levels[i])) / 255.0;
  return grid;
}

sim::GelPoint ShareAt(const png::Image& frame, size_t pixel) {
  const auto [row, column] = std::div(static_cast<int>(pixel), static_cast<int>(frame.width));
  return {(column + 0.5) / frame.width, (row + 0.5) / frame.height};
}

std::vector<double> DarknessOf(const png::Image& frame, const std::vector<double>& background) {
  std::vector<double> darkness(frame.bytes.size() / 3);
  for (size_t pixel = 0; pixel < darkness.size(); ++pixel) {
    const unsigned char* rgb = &frame.bytes[3 * pixel];
    const double light =
        sim::BackgroundAt(background, ShareAt(frame, pixel)).Dot({{255, 255, 255}});
    darkness[pixel] = 1 - (1.0 + rgb[0] + rgb[1] + rgb[2]) / (1 + light);
  }
  return darkness;
}

// The connected regions of dark pixels. Those at the frame's edge are its housing, or cut off.
std::vector<Spot> SpotsOf(const png::Image& frame, std::vector<double> darkness) {
  std::vector<Spot> spots;
  for (size_t seed = 0; seed < darkness.size(); ++seed) {
    if (darkness[seed] < kLeastDarkness) continue;
    Spot spot;
    bool is_at_edge = false;
    for (std::vector open = {seed}; !open.empty();) {
      const size_t pixel = open.back();
      open.pop_back();
      if (darkness[pixel] < kLeastDarkness) continue;
      const double weight = std::exchange(darkness[pixel], 0);
      const auto [across, down] = ShareAt(frame, pixel);
      spot = {spot.pixels + 1, spot.darkness + weight, spot.across + weight * across,
              spot.down + weight * down};
      const size_t column = pixel % frame.width;
      if (column == 0 || column + 1 == frame.width || pixel < frame.width ||
          pixel + frame.width >= darkness.size()) {
        is_at_edge = true;
      } else {
        open.insert(open.end(), {pixel - 1, pixel + 1, pixel - frame.width, pixel + frame.width});
      }
    }
    if (!is_at_edge && spot.pixels >= kLeastMarkerPixels) spots.push_back(spot);
  }
  return spots;
}

}  // namespace

absl::StatusOr<proto::GelFrameReport> MeasureGelFrame(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const png::Image frame, ReadGelFrame(path));
  // The first estimate counts the markers' pixels too, and serves to find them.
  const std::vector<double> first =
      BackgroundOf(frame, std::vector<double>(frame.bytes.size() / 3));
  const std::vector<double> background = BackgroundOf(frame, DarknessOf(frame, first));
  if (MedianOf(background) < 0.02)
    return absl::InvalidArgumentError(path + " is black; switch the sensor's lights on");
  proto::GelFrameReport report;
  report.set_width(static_cast<int>(frame.width));
  report.set_height(static_cast<int>(frame.height));
  report.mutable_background()->Assign(background.begin(), background.end());
  const std::vector<Spot> spots = SpotsOf(frame, DarknessOf(frame, background));
  std::vector<double> areas(spots.size());
  std::ranges::transform(spots, areas.begin(),
                         [](const Spot& spot) { return static_cast<double>(spot.pixels); });
  const double usual = MedianOf(areas);
  std::vector<double> contrasts;
  for (size_t i = 0; i < spots.size(); ++i) {
    // Dust is smaller than a marker.
    if (3 * areas[i] < usual) continue;
    proto::GelFrameReport::Marker& marker = *report.add_markers();
    marker.set_across(spots[i].across / spots[i].darkness);
    marker.set_down(spots[i].down / spots[i].darkness);
    contrasts.push_back(spots[i].darkness / areas[i]);
  }
  if (contrasts.size() > sim::kMostMarkers)
    return absl::InvalidArgumentError(absl::StrCat(path, " has ", contrasts.size(),
                                                   " dark spots, and a gel may have 1,024 markers; "
                                                   "average several frames to lower the noise"));
  report.set_marker_size(2 * std::sqrt(usual / std::numbers::pi) / frame.width);
  report.set_marker_contrast(MedianOf(contrasts));
  return report;
}

}  // namespace landfall::transfer
