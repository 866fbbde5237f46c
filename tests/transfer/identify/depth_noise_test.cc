#include "transfer/identify/depth_noise.h"

#include <lodepng.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/support/camera_rig.h"

namespace landfall::transfer {
namespace {

// In tenths of a mm.
void WriteFrames(const std::string& faults, int count, const TempFolder& folder) {
  CameraRig rig({"sensors.eye=" + faults});
  for (int i = 0; i < count; ++i) {
    std::vector<unsigned char> bytes;
    for (const float depth : rig.NextImage()) {
      const int64_t value = std::lround(depth * 1e4);
      bytes.insert(bytes.end(),
                   {static_cast<unsigned char>(value >> 8), static_cast<unsigned char>(value)});
    }
    ASSERT_EQ(lodepng::encode(folder / absl::StrCat(i, ".PNG"), bytes, CameraRig::kWidth,
                              CameraRig::kHeight, LCT_GREY, 16),
              0);
  }
}

TEST(DepthNoise, TheFitFindsTheFaultsThatMadeTheFrames) {
  const TempFolder folder;
  WriteFrames(
      "{gaussian_m: 0.005, correlation_px: 1.5, disparity_step_per_m: 0.004, edge_dropout: 0.1, "
      "edge_bleeding: 0.15, flicker: 0.02}",
      100, folder);
  const proto::DepthNoiseReport fit =
      FitDepthNoise({.folder = folder / "", .unit_um = 100}).value();
  EXPECT_NEAR(fit.gaussian_m(), 0.005, 3e-4);
  EXPECT_NEAR(fit.correlation_px(), 1.5, 0.2);
  EXPECT_NEAR(fit.disparity_step_per_m(), 0.004, 3e-4);
  EXPECT_NEAR(fit.edge_dropout(), 0.1, 0.015);
  EXPECT_NEAR(fit.edge_bleeding(), 0.15, 0.025);
  EXPECT_NEAR(fit.flicker(), 0.02, 0.003);
  EXPECT_THAT(fit.warnings(), testing::IsEmpty());
}

TEST(DepthNoise, FramesThatCannotBeUsedAreNamed) {
  const TempFolder folder;
  WriteFrames("{}", 9, folder);
  EXPECT_THAT(FitDepthNoise({folder / ""}), FailsWith("has 9 .png files", "needs 10"));
  folder.Write("9.png", "no picture");
  EXPECT_THAT(FitDepthNoise({folder / ""}), FailsWith("9.png"));
  ASSERT_EQ(lodepng::encode(folder / "9.png", std::vector<unsigned char>(64, 7), 8, 8, LCT_GREY, 8),
            0);
  EXPECT_THAT(FitDepthNoise({folder / ""}), FailsWith("9.png", "16 bits"));
  EXPECT_THAT(FitDepthNoise({folder / "", 64}), FailsWith("0.PNG", "--width"));
}

}  // namespace
}  // namespace landfall::transfer
