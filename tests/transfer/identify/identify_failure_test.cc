#include "tests/support/fixtures.h"
#include "tests/transfer/identify/arm_log.h"
#include "transfer/identify/identify.h"

namespace landfall::transfer {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// The first cause of a fit that has to fail.
std::string LikeliestCause(const Arm& arm, Words settings = {}) {
  const TempFolder temp;
  settings.emplace_back("rig.starts=1");
  const proto::IdentifyReport report =
      Identify({kArmRig, settings, {temp.Write("arm.csv", LogOfArm(arm))}, {}, temp / "fit.yaml"},
               {2})
          .value();
  EXPECT_TRUE(report.failed()) << report.DebugString();
  EXPECT_FALSE(std::filesystem::exists(temp / "fit.yaml"));
  EXPECT_EQ(report.overlay(), "");
  EXPECT_THAT(Contents(temp / "fit.html"), HasSubstr("The fit failed"));
  return report.likely_causes().empty() ? "" : report.likely_causes(0);
}

TEST(FailedFit, NamesWrongGainsAndFindsThem) {
  EXPECT_THAT(LikeliestCause({.kp = 20, .kd = 0.1}, {"randomizers.mass_scale.range=1.3",
                                                     "randomizers.joint_damping.range=0.2"}),
              StartsWith("wrong gains: with about 2 times the kp and 0.2 times the kd"));
}

TEST(FailedFit, NamesTwoClocks) {
  EXPECT_THAT(LikeliestCause({.clock_lead_rows = 70}),
              AllOf(StartsWith("two clocks"), testing::ContainsRegex("\\+0\\.[67]")));
  EXPECT_THAT(LikeliestCause({.clock_lead_rows = -8}), StartsWith("two clocks"));
}

TEST(FailedFit, NamesContact) {
  for (const double wall_rad : {0.3, 0.1})
    EXPECT_THAT(LikeliestCause({.wall_rad = wall_rad}), StartsWith("contact: 'elbow_joint' stops"));
}

TEST(FailedFit, GivesNoFactorsForGainsThatTradeAgainstAMass) {
  EXPECT_THAT(LikeliestCause({.kp = 20, .kd = 0.2}), testing::Not(HasSubstr("times the kp")));
}

TEST(FailedFit, NamesAColumnWithAnotherSignOrUnit) {
  EXPECT_THAT(LikeliestCause({}, {"rig.columns.scale={q1: -1}"}), HasSubstr("moves the other way"));
  for (const std::string scale : {"-1", "1000"}) {
    SCOPED_TRACE(scale);
    EXPECT_THAT(LikeliestCause({.has_torque = true},
                               {"rig.columns.scale={'joint_torque.*': " + scale + "}"}),
                StartsWith("a wrong column, sign or unit: the torque of 'elbow_joint'"));
  }
}

TEST(FailedFit, NamesAParameterAtTheEndOfItsRange) {
  EXPECT_THAT(LikeliestCause({}, {"randomizers.mass_scale.range=[0.4, 0.8]"}),
              AllOf(StartsWith("a parameter at the end"), HasSubstr("mass_scale at 0.")));
}

}  // namespace
}  // namespace landfall::transfer
