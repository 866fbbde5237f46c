#include "transfer/identify/depth_noise.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/median.h"
#include "common/png/png.h"
#include "task/term.h"
#include "task/terms/depth_faults.h"

namespace landfall::transfer {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFewestFrames = 10;
constexpr size_t kMostFrames = 10'000;
constexpr png::Sides kFrameSides{1, 4096};

// A depth image in m, row by row. 0 means that the pixel had no return.
struct Frame {
  int width = 0;
  std::vector<float> depth;
};

absl::StatusOr<Frame> ReadFrame(const fs::path& path, const DepthNoiseOptions& options) {
  const auto error = [&path](const auto&... parts) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " ", parts...));
  };
  ABSL_ASSIGN_OR_RETURN(const std::string file, ReadFile(path, size_t{64} << 20));
  const absl::StatusOr<png::Image> image =
      png::Decode(file, png::Layout::kStoredGrey16, kFrameSides);
  if (!image.ok()) return error(image.status().message());
  const unsigned width = image->width;
  if (std::cmp_less(width, options.width))
    return error("is ", width, " pixels wide, which is less than --width, ", options.width);

  const double pitch = 1.0 * width / options.width;
  Frame frame{options.width};
  for (int row = 0; (row + 0.5) * pitch < image->height; ++row) {
    for (int column = 0; column < options.width; ++column) {
      const size_t pixel = static_cast<size_t>((row + 0.5) * pitch) * width +
                           static_cast<size_t>((column + 0.5) * pitch);
      // Some cameras give the greatest value for no return.
      const int value = image->Level16(pixel) % 65535;
      frame.depth.push_back(static_cast<float>(value * 1e-6 * options.unit_um));
    }
  }
  return frame;
}

absl::StatusOr<std::vector<Frame>> ReadFrames(const DepthNoiseOptions& options) {
  std::error_code error;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(options.folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && absl::EndsWithIgnoreCase(name, ".png"))
      files.insert(entry.path());
  }
  if (error)
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read ", options.folder, ": ", error.message()));
  if (files.size() < kFewestFrames || files.size() > kMostFrames) {
    return absl::InvalidArgumentError(absl::StrCat(options.folder, " has ", files.size(),
                                                   " .png files, and needs ", kFewestFrames, " to ",
                                                   kMostFrames));
  }
  std::vector<Frame> frames;
  for (const fs::path& file : files) {
    ABSL_ASSIGN_OR_RETURN(frames.emplace_back(), ReadFrame(file, options));
    if (frames.back().depth.size() != frames.front().depth.size())
      return absl::InvalidArgumentError(absl::StrCat(
          file.string(), " has a different aspect ratio from ", files.begin()->string()));
  }
  return frames;
}

double MeanOf(const task::Tally& tally) { return tally.count > 0 ? tally.sum / tally.count : 0; }

// Estimates a depth camera's noise from how each pixel varies around its median over the frames.
class DepthNoiseEstimator {
 public:
  explicit DepthNoiseEstimator(const std::vector<Frame>& frames)
      : frames_(frames), width_(frames.front().width) {
    // A pixel that is missing in most frames sees something out of range, which is not a dropout.
    for (size_t pixel = 0; pixel < frames.front().depth.size(); ++pixel) {
      const std::vector<float> seen = ReadingsOf(pixel);
      scene_.push_back(2 * seen.size() > frames.size() ? MedianOf(seen) : 0);
    }
    std::vector<double> to_the_left;
    for (size_t pixel = 0; pixel < scene_.size(); ++pixel) {
      if (pixel % width_ == 0) to_the_left.clear();
      const std::vector<double> earlier = std::exchange(to_the_left, {});
      if (scene_[pixel] == 0) continue;
      if (const float across = task::AcrossEdge(scene_, width_, pixel); across > 0) {
        AddEdge(pixel, across);
      } else {
        to_the_left = AddSurface(pixel, earlier);
      }
    }
  }

  [[nodiscard]] absl::StatusOr<proto::DepthNoiseReport> Report() const {
    if (variance_.count == 0)
      return absl::InvalidArgumentError(
          "the frames show no smooth surface; the camera and the scene must be still");
    proto::DepthNoiseReport report;
    report.set_frames(static_cast<int>(frames_.size()));
    report.set_width(width_);
    report.set_height(static_cast<int>(scene_.size()) / width_);
    const double step = MedianOf(steps_);
    const double variance = std::max(0.0, MeanOf(variance_) - step * step / 12);
    report.set_disparity_step_per_m(step);
    report.set_gaussian_m(std::sqrt(variance));
    const double kept = variance > 0 ? std::min(0.999, MeanOf(covariance_) / variance) : 0;
    report.set_correlation_px(kept > 0.05 ? -1 / std::log(kept) : 0);
    report.set_flicker(MeanOf(lost_));
    report.set_edge_dropout(
        std::max(0.0, (MeanOf(lost_at_edges_) - MeanOf(lost_)) / (1 - MeanOf(lost_))));
    report.set_edge_bleeding(std::min(1.0, MeanOf(bled_) / (1 - kLeastBleed)));
    if (lost_at_edges_.count < 500)
      report.add_warnings(
          "the scene has too few edges to measure the noise at edges; put some boxes in it");
    if (report.gaussian_m() > 0.05)
      report.add_warnings(
          "the fitted noise is far more than a depth camera has; check that nothing moved, and "
          "that --unit-um is right");
    return report;
  }

 private:
  // A reading has bled if it is this share of the way across an edge. Less could be noise.
  static constexpr double kLeastBleed = 0.25;

  [[nodiscard]] std::vector<float> ReadingsOf(size_t pixel) const {
    std::vector<float> seen;
    for (const Frame& frame : frames_) {
      if (frame.depth[pixel] > 0) seen.push_back(frame.depth[pixel]);
    }
    return seen;
  }

  void AddEdge(size_t pixel, float across) {
    for (const Frame& frame : frames_) {
      const float depth = frame.depth[pixel];
      lost_at_edges_.Add(depth == 0 ? 1 : 0);
      if (depth > 0)
        bled_.Add((depth - scene_[pixel]) / (across - scene_[pixel]) > kLeastBleed ? 1 : 0);
    }
  }

  // Returns the pixel's disparity error in each frame, or NaN where the frame has no reading.
  std::vector<double> AddSurface(size_t pixel, const std::vector<double>& to_the_left) {
    const std::vector<float> seen = ReadingsOf(pixel);
    const std::set<float> levels(seen.begin(), seen.end());
    if (levels.size() > 1) {
      float least = INFINITY;
      for (auto far = std::next(levels.begin()); far != levels.end(); ++far)
        least = std::min(least, 1 / *std::prev(far) - 1 / *far);
      steps_.push_back(least);
    }
    task::Tally disparity;
    for (const float depth : seen) disparity.Add(1 / depth);
    // Bessel's correction, because the mean comes from the same frames.
    const double unbiasing = disparity.count / (disparity.count - 1);
    std::vector<double> errors(frames_.size(), NAN);
    for (size_t i = 0; i < frames_.size(); ++i) {
      const float depth = frames_[i].depth[pixel];
      lost_.Add(depth == 0 ? 1 : 0);
      if (depth == 0) continue;
      errors[i] = 1 / depth - MeanOf(disparity);
      variance_.Add(unbiasing * errors[i] * errors[i]);
      if (!to_the_left.empty() && !std::isnan(to_the_left[i]))
        covariance_.Add(unbiasing * errors[i] * to_the_left[i]);
    }
    return errors;
  }

  const std::vector<Frame>& frames_;
  int width_;
  std::vector<float> scene_;
  // For each pixel that varies, the smallest difference between two of its disparities.
  std::vector<float> steps_;
  task::Tally variance_;
  task::Tally covariance_;
  task::Tally lost_;
  task::Tally lost_at_edges_;
  task::Tally bled_;
};

}  // namespace

absl::StatusOr<proto::DepthNoiseReport> FitDepthNoise(const DepthNoiseOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Frame> frames, ReadFrames(options));
  if (frames.front().depth.empty())
    return absl::InvalidArgumentError(absl::StrCat(
        "the frames have no rows left when reduced to --width ", options.width, "; raise --width"));
  return DepthNoiseEstimator(frames).Report();
}

}  // namespace landfall::transfer
