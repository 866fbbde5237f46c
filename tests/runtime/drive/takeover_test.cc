#include "runtime/drive/takeover.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace landfall::drive {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsNan;

TEST(Takeover, TheBumperHoldsTheRobotAndTheGripperStaysThePolicysUntilItIsUsed) {
  Takeover takeover({"tool.x", "tool.y", "tool.z", "finger"});
  EXPECT_THAT(takeover.Action({1, 0, 0}, 0.02), IsEmpty());
  takeover.SetButton(4, /*is_down=*/true);
  EXPECT_THAT(takeover.Action({1, 0.01, -0.5}, 0.02), ElementsAre(0.5, 0, -0.25, IsNan()));
  takeover.SetButton(5, /*is_down=*/true);
  EXPECT_THAT(takeover.Action({}, 0.02), ElementsAre(0, 0, 0, -1));
  takeover.SetButton(4, /*is_down=*/false);
  EXPECT_THAT(takeover.Action({1, 0, 0}, 0.02), IsEmpty());
}

TEST(Takeover, AKeyMovesTheToolOnlyBriefly) {
  Takeover takeover({"tool.x", "tool.y", "tool.z", "tool.turn_x", "tool.turn_y", "tool.turn_z"});
  EXPECT_FALSE(takeover.Press('d'));
  takeover.Press('T');
  takeover.Press('d');
  for (const float expected : {-0.25F, -0.25F, 0.0F})
    EXPECT_THAT(takeover.Action({}, 0.1), ElementsAre(0, expected, 0, 0, 0, 0));
}

}  // namespace
}  // namespace landfall::drive
