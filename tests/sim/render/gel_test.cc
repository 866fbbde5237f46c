#include "sim/render/gel.h"

#include <lodepng.h>

#include <numbers>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tests/support/rig.h"
#include "transfer/identify/gel_frame.h"

namespace landfall::sim {
namespace {

// A ball with a radius of 1 cm, on a gel of 2 cm by 2 cm that faces up.
class PressedGel : public testing::Test {
 protected:
  static constexpr int kSide = 100;
  static constexpr double kPitch = 0.02 / kSide;
  static constexpr double kRadius = 0.01;
  static constexpr double kPaPerM = 1e5 / 0.002;

  PressedGel() {
    const auto task =
        Rig::Load(Rig::Wheel(),
                  {"scene.objects=[{name: pad, size_m: [0.02, 0.02, 0.01], friction: 0.5}, "
                   "{name: ball, shape: sphere, size_m: [0.02], mass_kg: 1, friction: 0.5, "
                   "position_m: [0.002, -0.001, 0.0149]}]"})
            .value();
    model_.reset(mj_copyModel(nullptr, task->world.model.get()));
    data_.reset(mj_makeData(model_.get()));
    mj_kinematics(model_.get(), data_.get());
  }

  GelPress Press(const std::array<float, 6>& wrench, const GelLook& look = {}) {
    GelPress press(*model_);
    press.Press(
        {.image = {kSide, kSide, 3}, .axis = 2, .thickness_m = 0.002, .young_modulus_pa = 1e5},
        look, *model_, *data_, RayCaster(*model_, *data_), wrench);
    return press;
  }

  // The force of a sphere's cap of this depth.
  static float ForceAt(double depth) {
    return static_cast<float>(kPaPerM * std::numbers::pi * depth * depth * (kRadius - depth / 3));
  }

  ModelPtr model_;
  DataPtr data_;
};

TEST_F(PressedGel, TheIndentationIsTheSpheresCapThatCarriesTheForce) {
  for (const double depth : {0.0003, 0.0015}) {
    const GelPress press = Press({0, 0, -ForceAt(depth), 0, 0, 0});
    for (int pixel = 0; pixel < kSide * kSide; ++pixel) {
      const auto [row, column] = std::div(pixel, kSide);
      const double square =
          std::pow((row + 0.5) * kPitch - 0.012, 2) + std::pow((column + 0.5) * kPitch - 0.009, 2);
      const double cap = depth - kRadius + std::sqrt(std::max(0.0, kRadius * kRadius - square));
      ASSERT_NEAR(press.depths()[pixel], std::max(0.0, cap), 2e-6) << row << " " << column;
    }
  }
  EXPECT_NEAR(std::ranges::max(Press({0, 0, -100, 0, 0, 0}).depths()), 0.002, 1e-9);
  EXPECT_NEAR(std::ranges::max(Press({0, 0, -100, 0, 0, 0}, {.thickness = 0.25}).depths()), 0.0025,
              1e-9);
  EXPECT_EQ(std::ranges::max(Press({0, 0, 5, 0, 0, 0}).depths()), 0);
}

TEST_F(PressedGel, TheShearCarriesTheForceAndTheTorqueUntilItSlips) {
  const float normal = ForceAt(0.001);
  // The force along x, and the torque about the ball's place.
  const auto carried = [&](float force, float torque) {
    const GelPress press = Press({force, 0, -normal, 0, 0, torque + 0.001F * force});
    std::pair<double, double> sums;
    for (int pixel = 0; pixel < kSide * kSide; ++pixel) {
      const auto [row, column] = std::div(pixel, kSide);
      const auto [along_y, along_x] = press.shears()[pixel];
      const double spring = kPaPerM / 3 * kPitch * kPitch;
      sums.first += spring * along_x;
      sums.second += spring * (((row + 0.5) * kPitch - 0.012) * along_y -
                               ((column + 0.5) * kPitch - 0.009) * along_x);
    }
    return sums;
  };
  EXPECT_NEAR(carried(0.3F * normal, 0).first, 0.3 * normal, 1e-3 * normal);
  EXPECT_NEAR(carried(normal, 0).first, 0.5 * normal, 1e-3 * normal);
  EXPECT_NEAR(carried(0, 5e-5).second, 5e-5, 3e-6);
}

// The gel is the wheel's, and a ball of 0.1 kg lies on it or is far away.
std::vector<float> GelImage(const std::string& gel, bool is_touched,
                            const std::string& randomizers = "{}",
                            EngineKind engine = EngineKind::kMujoco) {
  Rig rig(
      Rig::Wheel(),
      {absl::StrCat(
           "scene.objects=[{name: pad, size_m: [0.02, 0.02, 0.01], parent: wheel}, {name: ball, "
           "shape: sphere, size_m: [0.02], mass_kg: 0.1, position_m: [",
           is_touched ? 0 : 1, ", 0, 1.015]}]"),
       "signals.gel={type: optical_touch, geom: pad, face: z, width: 64, height: 48}",
       "signals.gel=" + gel, "observations.actor.gel={}", "randomizers=" + randomizers},
      engine);
  rig.Step(0, 5);
  return {rig.observation().begin(), rig.observation().end() - 1};
}

double LargestChange(const std::vector<float>& a, const std::vector<float>& b) {
  return std::transform_reduce(
      a.begin(), a.end(), b.begin(), 0.0, [](double x, double y) { return std::max(x, y); },
      [](float x, float y) { return std::abs(x - y); });
}

TEST(OpticalTouch, EveryEngineGivesTheSameImageAndEveryFaultChangesIt) {
  const std::vector<float> image = GelImage("{}", true);
  EXPECT_GT(LargestChange(image, GelImage("{}", false)), 0.1);
  for (const EngineKind engine : {EngineKind::kLanes, EngineKind::kBullet})
    EXPECT_LT(LargestChange(image, GelImage("{}", true, "{}", engine)), 0.005);
  for (const char* fault : {"lighting: {range: 1}", "gel_thickness_scale: {range: 1.5}",
                            "gel_blur_scale: {range: 3}", "gel_marker_error_mm: {range: 0.2}"})
    EXPECT_GT(LargestChange(image, GelImage("{}", true, absl::StrCat("{", fault, "}"))), 0.01)
        << fault;
}

TEST(OpticalTouch, AnUntouchedFrameGivesBackItsBackgroundAndMarkers) {
  const std::vector<float> image = GelImage(
      "{background: [0.3, 0.5, 0.7], markers: [[0.2, 0.3], [0.7, 0.45], [0.4, 0.8]], marker_size: "
      "0.08}",
      false);
  std::vector<unsigned char> bytes(image.size());
  std::ranges::transform(image, bytes.begin(),
                         [](float value) { return std::lround(255 * value); });
  const TempFolder folder;
  ASSERT_EQ(lodepng::encode(folder / "frame.png", bytes, 64, 48, LCT_RGB), 0);
  const proto::GelFrameReport report = transfer::MeasureGelFrame(folder / "frame.png").value();
  for (int i = 0; i < report.background_size(); ++i)
    EXPECT_NEAR(report.background(i), 0.3 + 0.2 * (i % 3), 0.01);
  ASSERT_EQ(report.markers_size(), 3);
  EXPECT_NEAR(report.markers(1).across(), 0.7, 0.004);
  EXPECT_NEAR(report.markers(1).down(), 0.45, 0.004);
  EXPECT_NEAR(report.marker_size(), 0.08, 0.02);
  EXPECT_THAT(transfer::MeasureGelFrame(folder.Write("frame.jpg", "JFIF")), FailsWith("not a PNG"));
}

}  // namespace
}  // namespace landfall::sim
