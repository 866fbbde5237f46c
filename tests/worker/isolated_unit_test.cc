#include "worker/isolated_unit.h"

#include <csignal>

#include "common/base/isolate.h"
#include "tests/support/fixtures.h"

namespace landfall::worker {
namespace {

// The test program's child is killed when it is given a unit of this round.
constexpr int64_t kKilledRound = 999;

std::string AnswerOrDie(std::string_view request) {
  proto::IsolatedUnit isolated;
  if (isolated.ParseFromString(request) && isolated.unit().round() == kKilledRound)
    static_cast<void>(std::raise(SIGKILL));
  return AnswerIsolatedUnit(request);
}

proto::IsolatedUnit CartpoleUnit(int64_t round, int shard) {
  const auto task = TaskOf(kCartpole, {"rollout={envs: 8, shard_envs: 2}"});
  proto::IsolatedUnit isolated;
  *isolated.mutable_bundle() = task->bundle;
  *isolated.mutable_version() = RandomVersion(*task);
  isolated.mutable_unit()->set_round(round);
  isolated.mutable_unit()->set_shard(shard);
  return isolated;
}

TEST(RunInChild, ReturnsTheErrorOfAUnitThatFails) {
  EXPECT_THAT(RunInChild(CartpoleUnit(/*round=*/0, /*shard=*/4), /*cancel=*/false),
              FailsWith("shard 4"));
}

TEST(RunInChild, ReportsACrashWithItsSignal) {
  const absl::Status status =
      RunInChild(CartpoleUnit(kKilledRound, /*shard=*/0), /*cancel=*/false).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kAborted);
  EXPECT_THAT(status, FailsWith("crashed (Killed)"));
}

}  // namespace
}  // namespace landfall::worker

// RunInChild starts a copy of the running program, so the test program must answer as a child in
// the way that landfall-worker does. This takes the place of GoogleMock's main().
int main(int argc, char** argv) {
  if (landfall::IsIsolatedChild(argc, argv))
    return landfall::AnswerParent(landfall::worker::AnswerOrDie);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
