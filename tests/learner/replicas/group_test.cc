#include "learner/replicas/group.h"

#include <gmock/gmock.h>

namespace landfall::learner {
namespace {

using testing::ElementsAre;

TEST(ShareStarts, FollowTheThreadsAndLeaveNobodyOut) {
  EXPECT_THAT(ShareStarts(std::vector{8, 16, 8}, 64), ElementsAre(0, 16, 48, 64));
  EXPECT_THAT(ShareStarts(std::vector{1, 1, 1}, 8), ElementsAre(0, 3, 5, 8));
  EXPECT_THAT(ShareStarts(std::vector{100, 1, 1}, 4), ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(ShareStarts(std::vector{1, 1, 100}, 4), ElementsAre(0, 1, 2, 4));
}

}  // namespace
}  // namespace landfall::learner
