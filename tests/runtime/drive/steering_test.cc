#include "runtime/drive/steering.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace landfall::drive {
namespace {

auto CommandIs(const std::vector<float>& values) {
  return testing::ResultOf(
      [](const Steering& steering) {
        return std::vector(steering.command().begin(), steering.command().end());
      },
      testing::Pointwise(testing::FloatNear(1e-5), values));
}

TEST(Steering, KeysAndSticksKeepAVelocityInItsJudgedRange) {
  Steering steering({{1, -0.5, 1}, {1, -0.15, 0.15}, {1, -0.8, 0.8}}, {});
  for (const char key : std::string("wWwsaaaex")) steering.Press(key);
  EXPECT_THAT(steering, CommandIs({0.2, 0.15, -0.1}));
  steering.Press(' ');
  EXPECT_THAT(steering, CommandIs({0, 0, 0}));
  steering.MoveAxis(1, 0.5);
  steering.MoveAxis(0, 0.02);
  steering.MoveAxis(3, -1);
  steering.FollowSticks(0.02);
  EXPECT_THAT(steering, CommandIs({-0.25, 0, 0.8}));
}

TEST(Steering, AGoalMovesFromItsStartAndSpaceLeavesIt) {
  Steering steering({{0, 0.2, 0.6}, {0, -1, 1}, {0, 0.1, 0.5}}, {0.4, 0, 0.3});
  for (const char key : std::string("wwe ")) steering.Press(key);
  steering.MoveAxis(0, -1);
  steering.FollowSticks(0.5);
  EXPECT_THAT(steering, CommandIs({0.42, 0.05, 0.29}));
}

}  // namespace
}  // namespace landfall::drive
