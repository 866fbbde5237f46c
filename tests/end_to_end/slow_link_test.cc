// `make bench-fleet` does the same with a larger model, and times it.
#include <csignal>

#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// The model takes 6 s, and all of it fits into the buffers, so a ping waits about that long.
constexpr Bottleneck kLink{.bits_per_second = 1e6, .queue = std::chrono::seconds(1)};
constexpr size_t kModelBytes = 750'000;

class SlowLinkTest : public testing::Test {
 protected:
  [[nodiscard]] Words Command(const Words& words) const {
    return Words{"landfall"} + words + Words{"--learner", link_.address(), "--json"};
  }

  TempFolder temp_;
  Cluster cluster_;
  Proxy link_{cluster_.port(), {}, kLink};
  const Words settings_ = {PaddedCartpole(temp_, kModelBytes), "rollout.envs=8",
                           "budget.samples=1"};
};

TEST_F(SlowLinkTest, ASweepSendsItsModelOnceOnOneConnection) {
  Program submit(Command(Words{"submit", kCartpole, "--sweep", "seed=1,2"} + Set(settings_)));
  EXPECT_THAT(submit.Result<proto::SubmitReport>().ids(), testing::ElementsAre("1", "2"));
  EXPECT_EQ(link_.connections(), 1);
  EXPECT_LT(link_.bytes(), 1.2 * kModelBytes);
}

TEST_F(SlowLinkTest, SubmitIsNotCutOff) {
  Program submit(Command(Words{"submit", kCartpole} + Set(settings_)));
  EXPECT_EQ(submit.Result<proto::SubmitReport>().id(), "1");
  EXPECT_EQ(link_.connections(), 1);
}

TEST_F(SlowLinkTest, FetchIsNotCutOff) {
  Program fetch(Command({"fetch", cluster_.Submit(kCartpole, settings_), "--out", temp_ / "run"}));
  ASSERT_EQ(fetch.Wait(), 0) << fetch.errors();
  EXPECT_TRUE(Contents(temp_ / "run/model/padded.xml") == Contents(temp_ / "padded.xml"));
  EXPECT_EQ(link_.connections(), 1);
}

TEST_F(SlowLinkTest, AJoiningWorkerIsNotCutOff) {
  const std::string id = cluster_.Submit(kCartpole, settings_);
  const auto worker = cluster_.StartWorker(0, {"--learner", link_.address()});
  ASSERT_TRUE(Eventually(
      [&] { return cluster_.Status(id).state() == "succeeded" || link_.connections() > 1; }));
  ASSERT_EQ(link_.connections(), 1) << worker->errors();
  EXPECT_EQ(cluster_.Status(id).weights_sha256(), UndisturbedHash(kCartpole, settings_));
}

// The unit's result, and not the model, is what takes 6 s here.
TEST_F(SlowLinkTest, AWorkerWithALargeResultIsNotCutOff) {
  const Words settings = {"rollout={envs: 64, shard_envs: 64, steps: 160}", "budget.samples=1"};
  const std::string id = cluster_.Submit(kCartpole, settings);
  const auto worker = cluster_.StartWorker(0, {"--learner", link_.address()});
  ASSERT_TRUE(Eventually(
      [&] { return cluster_.Status(id).state() == "succeeded" || link_.connections() > 1; }));
  ASSERT_EQ(link_.connections(), 1) << worker->errors();
  EXPECT_GT(link_.bytes(), 600'000);
  EXPECT_EQ(cluster_.Status(id).weights_sha256(), UndisturbedHash(kCartpole, settings));
}

// They are as many as a unit may have copies, and training goes on before any stream has ended.
TEST(FrozenWorkers, HoldUpTrainingOnlyUntilTheyAreSilent) {
  const Cluster cluster;
  std::vector<std::unique_ptr<Program>> frozen(3);
  for (auto& worker : frozen) worker = cluster.StartWorker(/*sample_us=*/2'000'000);
  cluster.AwaitWorkers(3);
  const std::string id = cluster.Submit(kCartpole, {"rollout.envs=8", "budget.samples=1"});
  ASSERT_TRUE(Eventually([&] { return cluster.Metric("landfall_fleet_idle_threads") == 0; }));
  const auto healthy = cluster.StartWorker();
  cluster.AwaitWorkers(4);
  for (const auto& worker : frozen) worker->process().Signal(SIGSTOP);
  EXPECT_EQ(cluster.AwaitEnd(id).state(), "succeeded");
  EXPECT_EQ(cluster.Metric(R"(landfall_fleet_reissued_units_total{reason="lost"})"), 0);
  Program workers({"landfall", "workers", "--learner", cluster.address()});
  workers.Wait();
  EXPECT_THAT(workers.output(), HasSubstr("(silent)"));
}

}  // namespace
}  // namespace landfall
