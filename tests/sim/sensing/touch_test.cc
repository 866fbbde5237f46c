#include <cmath>
#include <numeric>

#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

constexpr double kWeightN = 2 * 9.81;

// What the block feels once it has settled.
std::vector<float> Felt(const std::string& signal, Words settings,
                        EngineKind engine = EngineKind::kMujoco, const std::string& option = "") {
  settings.insert(settings.begin(),
                  {"signals.feel=" + signal, "observations.actor={joint_pos: null, feel: {}}"});
  Rig rig(Rig::Block(option), settings, engine);
  rig.Step(0, 50);
  return {rig.observation().begin(), rig.observation().end()};
}

TEST(Touch, AWrenchBalancesTheLoadInEitherEngine) {
  for (const EngineKind engine : {EngineKind::kMujoco, EngineKind::kBullet}) {
    // The block's frame is on the ground, 2 cm under its centre of mass.
    const std::vector<float> wrench =
        Felt("{type: wrench, mount: block}", {}, engine, R"(<option gravity="2 -1 -9.81"/>)");
    EXPECT_THAT(std::span(wrench).first(3),
                testing::Pointwise(testing::FloatNear(0.1), {-4.0, 2.0, kWeightN}));
    EXPECT_THAT(std::span(wrench).last(3),
                testing::Pointwise(testing::FloatNear(0.01), {-0.04, -0.08, 0.0}));
  }
}

TEST(Touch, TaxelsShareTheWeightOnTheFaceThatBearsIt) {
  const std::vector<float> below =
      Felt("{type: taxels, geom: block, face: -z, rows: 3, columns: 2}", {});
  const double quarter = kWeightN / 4;
  EXPECT_THAT(below, testing::Pointwise(testing::FloatNear(0.05),
                                        {quarter, quarter, 0.0, 0.0, quarter, quarter}));
  EXPECT_THAT(Felt("{type: taxels, geom: block, face: z}", {}), testing::Each(0));
}

TEST(Touch, AnExpressionReadsTheWrench) {
  EXPECT_NEAR(Felt("'contact_wrench(block)[2]'", {})[0], kWeightN, 0.05);
}

TEST(Touch, ASensorSaturates) {
  EXPECT_EQ(Felt("{type: wrench, mount: block}", {"sensors.feel.saturation=12"})[2], 12);
}

}  // namespace
}  // namespace landfall::sim
