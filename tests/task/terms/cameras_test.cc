#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "task/rollout/load.h"
#include "task/term.h"
#include "tests/support/camera_rig.h"

namespace landfall {
namespace {

using Image = std::vector<float>;
using testing::FloatNear;
using testing::Pointwise;

constexpr size_t kWidth = CameraRig::kWidth;
constexpr size_t kPixels = kWidth * CameraRig::kHeight;
// Of the crate's lid, which is 0.9 m from the camera.
constexpr size_t kLidPixel = 16 * kWidth + 6;

// In closed form. The ray falls by 1 for each unit of depth.
float TrueDepth(size_t pixel, double distortion = 0) {
  const double pitch = std::tan(std::numbers::pi / 6) / 12;
  const auto [row, column] = std::div(static_cast<int>(pixel), CameraRig::kWidth);
  const double stretch =
      1 + distortion * std::pow(pitch * std::hypot(11.5 - row, 15.5 - column), 2);
  const double x = (11.5 - row) * pitch * stretch;
  const double y = (15.5 - column) * pitch * stretch;
  double depth = 1.5;
  const double square = x * x + y * y + 1;
  const double along = 0.2 * x - 0.4 * y + 1.1;
  if (const double root = along * along - square * (0.04 + 0.16 + 1.21 - 0.0625); root > 0)
    depth = (along - std::sqrt(root)) / square;
  const double enters = std::max({0.9, std::min(-0.4 / x, 0.0), std::min(0.15 / y, 0.65 / y)});
  const double leaves = std::min({1.5, std::max(-0.4 / x, 0.0), std::max(0.15 / y, 0.65 / y)});
  return static_cast<float>(enters < leaves ? std::min(depth, enters) : depth);
}

Image TrueImage(double distortion = 0) {
  Image image(kPixels);
  for (size_t pixel = 0; pixel < kPixels; ++pixel) image[pixel] = TrueDepth(pixel, distortion);
  return image;
}

bool IsOnEdge(size_t pixel) {
  const auto jumps = [own = TrueDepth(pixel)](size_t other) {
    return other < kPixels && std::max(TrueDepth(other) / own, own / TrueDepth(other)) > 1.08;
  };
  return jumps(pixel - kWidth) || jumps(pixel + kWidth) ||
         (pixel % kWidth > 0 && jumps(pixel - 1)) ||
         (pixel % kWidth + 1 < kWidth && jumps(pixel + 1));
}

class Frames {
 public:
  explicit Frames(const std::string& faults) : frames_(200) {
    CameraRig rig({"sensors.eye=" + faults});
    for (Image& frame : frames_) frame = rig.NextImage();
  }

  // Over the frames and the pixels that `counts`, of value(frame, pixel).
  template <typename Counts, typename Value>
  double Mean(const Counts& counts, const Value& value) const {
    task::Tally tally;
    for (size_t pixel = 0; pixel < kPixels; ++pixel) {
      if (!counts(pixel)) continue;
      for (const Image& frame : frames_) tally.Add(value(frame, pixel));
    }
    return tally.sum / tally.count;
  }

 private:
  std::vector<Image> frames_;
};

bool IsOnFloor(size_t pixel) { return pixel < 2 * kWidth; }
bool IsOnLid(size_t pixel) { return std::abs(TrueDepth(pixel) - 0.9) < 1e-6; }
double IsLost(const Image& frame, size_t pixel) { return frame[pixel] == 0 ? 1 : 0; }
double ErrorOf(const Image& frame, size_t pixel) { return frame[pixel] - TrueDepth(pixel); }

TEST(DepthCamera, ReadsTheExactGeometry) {
  const Image image = CameraRig().Image();
  EXPECT_THAT(image, Pointwise(FloatNear(1e-5), TrueImage()));
  EXPECT_FLOAT_EQ(image[kLidPixel], 0.9);
  EXPECT_THAT(CameraRig({"randomizers.lens_distortion.range=0.3"}).Image(),
              Pointwise(FloatNear(1e-5), TrueImage(0.3)));
}

TEST(DepthCamera, ReadsZeroOutsideItsRange) {
  Image expected = TrueImage();
  std::ranges::replace_if(expected, [](float depth) { return depth < 0.95 || depth > 1.4; }, 0);
  EXPECT_THAT(CameraRig({"signals.eye.range_m=[0.95, 1.4]"}).Image(),
              Pointwise(FloatNear(1e-5), expected));
}

TEST(DepthCamera, TurnsWithItsBodyAndCanBeLateOrSlow) {
  CameraRig prompt;
  CameraRig late({"randomizers.latency_ms={range: 40, signals: eye}"});
  CameraRig slow({"randomizers.sensor_rate_hz={range: 10, signals: eye}"});
  std::vector<Image> seen;
  std::set<Image> slow_images;
  for (size_t step = 0; step < 50; ++step) {
    seen.push_back(prompt.NextImage(1));
    EXPECT_THAT(late.NextImage(1),
                Pointwise(FloatNear(2e-3), step < 2 ? TrueImage() : seen[step - 2]))
        << step;
    slow_images.insert(slow.NextImage(1));
  }
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 50);
  EXPECT_NEAR(slow_images.size(), 10.5, 0.5);
}

TEST(DepthFaults, NoiseGrowsWithTheSquareOfTheDepthAndIsCorrelated) {
  const Frames frames("{gaussian_m: 0.004, correlation_px: 2}");
  const auto product = [](size_t offset) {
    return [offset](const Image& frame, size_t pixel) {
      return ErrorOf(frame, pixel) * ErrorOf(frame, pixel + offset);
    };
  };
  const double variance = frames.Mean(IsOnFloor, product(0));
  EXPECT_NEAR(std::sqrt(variance), 0.004 * 1.5 * 1.5, 4e-4);
  EXPECT_NEAR(std::sqrt(frames.Mean(IsOnLid, product(0))), 0.004 * 0.9 * 0.9, 2e-4);
  EXPECT_NEAR(frames.Mean(IsOnFloor, product(2)) / variance, std::exp(-1), 0.06);
  EXPECT_NEAR(frames.Mean(IsOnFloor, product(kWidth)) / variance, std::exp(-0.5), 0.06);
}

TEST(DepthFaults, DisparityIsRounded) {
  Image expected = TrueImage();
  for (float& depth : expected) depth = 1 / (0.07F * std::round(1 / depth / 0.07F));
  EXPECT_THAT(CameraRig({"sensors.eye.disparity_step_per_m=0.07"}).Image(),
              Pointwise(FloatNear(1e-5), expected));
}

TEST(DepthFaults, PixelsAreLostAtEdgesOnShinyGeomsAndAtRandom) {
  const Frames edges("{edge_dropout: 0.12}");
  EXPECT_NEAR(edges.Mean(IsOnEdge, IsLost), 0.12, 0.01);
  EXPECT_EQ(edges.Mean(std::not_fn(IsOnEdge), IsLost), 0);
  const Frames shiny("{shiny_dropout: 0.15, shiny_geoms: crate}");
  EXPECT_NEAR(shiny.Mean(IsOnLid, IsLost), 0.15, 0.01);
  EXPECT_EQ(shiny.Mean(IsOnFloor, IsLost), 0);
  EXPECT_NEAR(Frames("{flicker: 0.05}").Mean(IsOnFloor, IsLost), 0.05, 0.007);
}

TEST(DepthFaults, EdgesBleedToDepthsBetweenTheirSides) {
  const Frames frames("{edge_bleeding: 0.3}");
  const auto is_wrong = [](const Image& frame, size_t pixel) {
    return std::abs(ErrorOf(frame, pixel)) > 1e-4;
  };
  EXPECT_NEAR(frames.Mean(IsOnEdge, is_wrong), 0.3, 0.015);
  EXPECT_EQ(frames.Mean(std::not_fn(IsOnEdge), is_wrong), 0);
  EXPECT_EQ(frames.Mean(IsOnEdge,
                        [](const Image& frame, size_t pixel) {
                          return frame[pixel] < 0.8 || frame[pixel] > 1.5001;
                        }),
            0);
}

std::array<float, 3> LidColour(CameraRig& rig) {
  const Image image = rig.Image();
  return {image[3 * kLidPixel], image[3 * kLidPixel + 1], image[3 * kLidPixel + 2]};
}

TEST(ColourCamera, ShowsAGeomsColourTimesTheExposure) {
  CameraRig plain({}, "colour_camera");
  const auto [red, green, blue] = LidColour(plain);
  EXPECT_NEAR(green / red, 3, 1e-4);
  EXPECT_NEAR(blue / red, 2, 1e-4);
  CameraRig dark({"randomizers.exposure_stops.range=-1"}, "colour_camera");
  EXPECT_FLOAT_EQ(LidColour(dark)[1], green / 2);
}

TEST(ColourCamera, HasAsManyLooksAsItsRandomizersGive) {
  const auto looks_with = [](const std::string& randomizer) {
    CameraRig rig({"randomizers=" + randomizer}, "colour_camera");
    std::set<Image> images;
    for (int seed = 0; seed < 60; ++seed) {
      rig.Reset(seed);
      images.insert(rig.Image());
    }
    return images.size();
  };
  EXPECT_EQ(looks_with("{lighting: {range: 0}, camera_shift_m: {range: 0}}"), 1);
  EXPECT_EQ(looks_with("{texture: {range: [0, 6], geoms: floor}}"), 6);
  EXPECT_EQ(looks_with("{lighting: {range: 0.5}}"), 60);
  EXPECT_EQ(looks_with("{camera_shift_m: {range: 0.02}}"), 60);
  EXPECT_EQ(looks_with("{camera_turn_rad: {range: 0.02}}"), 60);
}

TEST(Cameras, WhatCannotBeTrainedIsRefused) {
  const auto load = [](const Words& settings) {
    return rollout::LoadTask("configs/panda_lift_depth.yaml", settings);
  };
  EXPECT_THAT(load({"signals.depth.width=129"}), FailsWith("width", "128"));
  EXPECT_THAT(load({"signals.depth.width=6"}), FailsWith("kernel", "larger than the image"));
  EXPECT_THAT(load({"signals.depth.up=[-0.27, 0, 1]"}), FailsWith("directions that differ"));
  EXPECT_THAT(load({"observations.critic.depth={}"}), FailsWith("only the actor"));
  EXPECT_THAT(
      load({"signals.depth={width: 128, height: 128}", "rollout={steps: 64, shard_envs: 64}"}),
      FailsWith("shard_envs", "the limit is"));
  EXPECT_THAT(load({"rollout.envs=40960"}), FailsWith("rollout.envs", "the limits are"));
}

}  // namespace
}  // namespace landfall
