#include "common/store/run_state.h"

#include "tests/support/fixtures.h"

namespace landfall::store {
namespace {

TEST(RunState, StatesKeepTheirStoredText) {
  Words names;
  for (const RunState state : kRunStates) {
    names.emplace_back(NameOf(state));
    proto::Summary summary;
    summary.set_state(NameOf(state));
    EXPECT_EQ(StateOf(summary), state);
    proto::QueueEntry entry;
    entry.set_state(NameOf(state));
    EXPECT_EQ(StateOf(entry), state);
  }
  EXPECT_THAT(names, testing::ElementsAre("queued", "running", "stopped", "succeeded", "failed"));
}

TEST(RunState, WaitReasonsKeepTheirPublishedText) {
  Words names;
  for (const WaitReason reason : kWaitReasons) {
    names.emplace_back(NameOf(reason));
    proto::Summary summary;
    summary.set_waiting_for(NameOf(reason));
    EXPECT_EQ(WaitReasonOf(summary), reason);
  }
  EXPECT_THAT(names, testing::ElementsAre("workers", "its turn", "disk space", "a writable disk",
                                          "memory", "another try"));
}

TEST(RunState, MissingOrUnknownTextIsNoState) {
  proto::Summary summary;
  EXPECT_FALSE(StateOf(summary).has_value());
  EXPECT_FALSE(WaitReasonOf(summary).has_value());
  summary.set_state("archived");
  EXPECT_FALSE(StateOf(summary).has_value());
}

}  // namespace
}  // namespace landfall::store
