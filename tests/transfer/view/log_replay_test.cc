#include "transfer/view/log_replay.h"

#include "absl/strings/str_cat.h"
#include "tests/support/fixtures.h"

namespace landfall::transfer {
namespace {

TEST(LogReplay, ShowsTheLoggedPoseBesideOneThatFollowsTheTargets) {
  // The logged cart is stuck, although its target is 0.3 m away.
  std::string log = "time_s,target.slider,joint_pos.slider\n";
  for (int row = 0; row <= 100; ++row) absl::StrAppend(&log, 5 + 0.04 * row, ",0.4,0.1\n");
  const TempFolder folder;
  const std::string file = folder.Write("stuck.csv", log);
  EXPECT_THAT(LogReplay::Open(file, {}), FailsWith("stuck.csv", "give --experiment"));
  const auto replay =
      LogReplay::Open(file, {.run = kCartpole, .overrides = {"robot.kd=10"}}).value();
  EXPECT_NEAR(replay->frames(), 100, 1);
  const int slider = replay->task().world.robot.position_indices[0];
  EXPECT_NEAR(replay->At(49).time_s - replay->At(0).time_s, 1.96, 1e-9);
  EXPECT_NEAR(replay->At(49).logged[slider], 0.1, 1e-6);
  EXPECT_NEAR(replay->At(49).simulated[slider], 0.4, 0.03);
  // The next window starts from the log again.
  EXPECT_NEAR(replay->At(50).simulated[slider], 0.1, 1e-6);
}

}  // namespace
}  // namespace landfall::transfer
