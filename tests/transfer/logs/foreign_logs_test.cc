// Fits to logs in other programs' forms. Plain MuJoCo made them, with the values that are expected.
#include "tests/support/fixtures.h"
#include "transfer/identify/identify.h"

namespace landfall::transfer {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::vector<double> Fitted(const std::string& name, const std::string& log,
                           const Words& settings = {}) {
  const TempFolder temp;
  const std::string folder = "tests/data/logs/" + name + "/";
  const auto report =
      Identify({folder + "rig.yaml", settings, {folder + log}, {}, temp / "fit.yaml"}, {2});
  EXPECT_THAT(report, IsOk()) << report.status();
  std::vector<double> values;
  if (!report.ok()) return values;
  EXPECT_TRUE(std::filesystem::exists(temp / "fit.yaml")) << report->DebugString();
  for (const proto::Estimate& one : report->parameters()) values.push_back(one.value());
  return values;
}

TEST(ForeignLogs, AnIndexInBracketsIsNoUnit) {
  EXPECT_THAT(Fitted("bracket_columns", "log.csv"),
              Pointwise(DoubleNear(0.003), {0.2, 0.15, 0.02}));
}

TEST(ForeignLogs, AnAngleThatWrapsFitsAsOneThatDoesNot) {
  for (const char* log : {"wrapped.csv", "unwrapped.csv"})
    EXPECT_THAT(Fitted("angle_wrap", log), Pointwise(DoubleNear(0.003), {0.2, 0.15, 0.02})) << log;
}

TEST(ForeignLogs, LeRobotsEpisodesNeedNoKey) {
  EXPECT_THAT(Fitted("lerobot_columns", "log.csv"),
              Pointwise(DoubleNear(0.003), {0.2, 0.2, 0.15, 0.15}));
}

TEST(ForeignLogs, AGripperInPercentTakesAScaleAndAnOffset) {
  EXPECT_THAT(Fitted("lerobot_columns", "percent.csv",
                     {"rig.columns.scale={'*.gripper.pos': 0.0192}",
                      "rig.columns.offset={'*.gripper.pos': -0.17}"}),
              Pointwise(DoubleNear(0.003), {0.2, 0.2, 0.15, 0.15}));
}

TEST(ForeignLogs, ATorqueInMillinewtonMetresIsConverted) {
  EXPECT_THAT(Fitted("unknown_unit", "log.csv"),
              testing::ElementsAre(testing::_, testing::_, DoubleNear(1.05, 0.01)));
}

}  // namespace
}  // namespace landfall::transfer
