// A camera looks down on a post that slides by at 2 m/s, with 1 cm to a pixel.
#include <numbers>

#include "absl/strings/str_cat.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

struct Stripe {
  // In pixels from the left: its middle, and the width over which it shows at all.
  double middle = 0;
  int width = 0;
  double brightness = 0;
};

Stripe StripeIn(int row, const std::string& shutter, EngineKind engine = EngineKind::kMujoco) {
  Rig rig(R"(<mujoco><worldbody><geom type="plane" size="5 5 1" rgba="0 0 0 1"/>
      <body pos="-0.24 0 0.001"><joint name="spin" type="slide" axis="1 0 0"/>
      <geom type="box" size=".02 1 .0001" mass="1" rgba=".5 .5 .5 1"/></body></worldbody></mujoco>)",
          {absl::StrCat("signals.eye={type: colour_camera, position_m: [0, 0, 1], looks: [0, 0, "
                        "-1], up: [0, 1, 0], "
                        "width: 64, height: 20, view_deg: ",
                        std::atan(0.1) * 360 / std::numbers::pi, ", ", shutter, "}"),
           "observations.actor.eye={}"},
          engine);
  rig.Step(10, 10);
  rig.Step(0, 2);
  Stripe stripe;
  for (int column = 0; column < 64; ++column) {
    const double value = rig.observation()[size_t{3} * (64 * row + column)];
    stripe = {stripe.middle + value * (column + 0.5), stripe.width + (value > 0 ? 1 : 0),
              stripe.brightness + value};
  }
  stripe.middle /= stripe.brightness;
  return stripe;
}

TEST(Shutter, ARollingShutterShowsTheTopRowEarlier) {
  const Stripe global = StripeIn(0, "readout_ms: 0");
  EXPECT_NEAR(global.middle, 32 + 4, 0.6);
  for (const EngineKind engine : {EngineKind::kMujoco, EngineKind::kLanes}) {
    EXPECT_NEAR(StripeIn(0, "readout_ms: 40", engine).middle, global.middle - 8, 0.1);
    EXPECT_NEAR(StripeIn(19, "readout_ms: 40", engine).middle, global.middle, 0.1);
  }
}

TEST(Shutter, AnExposureSpreadsTheSameLightAlongTheMotion) {
  const Stripe sharp = StripeIn(5, "exposure_ms: 0");
  const Stripe blurred = StripeIn(5, "exposure_ms: 50");
  EXPECT_EQ(sharp.width, 4);
  EXPECT_NEAR(blurred.width, 4 + 10, 2);
  EXPECT_NEAR(blurred.middle, sharp.middle - 5, 0.1);
  EXPECT_NEAR(blurred.brightness, sharp.brightness, 0.01);
}

}  // namespace
}  // namespace landfall::sim
