#include "transfer/compare/visibility.h"

#include <cmath>

#include "tests/support/fixtures.h"

namespace landfall::transfer {
namespace {

using testing::HasSubstr;
using testing::Optional;

// Of a Go2 whose two front thighs, joints 1 and 4, swing alike, and whose joint 7 swings against
// them.
Recording ThreeThighsSwinging(const sim::Robot& robot) {
  Recording recording;
  Series& positions = recording.signals[kPosition];
  positions.width = robot.joints.size();
  for (int row = 0; row < 200; ++row) {
    positions.times.push_back(0.02 * row);
    for (const policy::JointSpec& joint : robot.joints)
      positions.values.push_back(joint.default_position);
    const auto swing = static_cast<float>(0.3 * std::sin(0.1 * row));
    positions.Row(row)[1] += swing;
    positions.Row(row)[4] += swing;
    positions.Row(row)[7] -= swing;
  }
  return recording;
}

TEST(Visibility, AFaultShowsOnlyWhereJointsMoveInTheirOwnWayOrLeaveTheirRange) {
  const auto task = TaskOf(kGo2Walk);
  const sim::Robot& robot = task->world.robot;
  Recording recording = ThreeThighsSwinging(robot);
  const auto why_not = [&](std::vector<int> joints, std::vector<int> partners) {
    const auto flip = [joint = joints[0]](Recording& flipped) {
      Series& positions = flipped.signals[kPosition];
      for (size_t row = 0; row < positions.times.size(); ++row) positions.Row(row)[joint] *= -1;
    };
    return WhyNotVisible(
        {.apply = flip, .joints = std::move(joints), .partners = std::move(partners)}, robot,
        {&recording, 1});
  };
  EXPECT_THAT(why_not({0}, {}), Optional(HasSubstr("FL_hip_joint does not move")));
  EXPECT_EQ(why_not({1}, {}), std::nullopt);
  EXPECT_THAT(why_not({1}, {4}), Optional(HasSubstr("move alike")));
  EXPECT_EQ(why_not({1}, {7}), std::nullopt);
  // A knee cannot bend the other way, so that shows even at rest.
  for (size_t row = 0; row < 200; ++row) recording.signals[kPosition].Row(row)[2] = 1.5F;
  EXPECT_EQ(why_not({2}, {}), std::nullopt);
}

}  // namespace
}  // namespace landfall::transfer
