// The learner on a real file system that is full or read-only.
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "absl/time/clock.h"
#include "tests/support/cluster.h"
#include "tests/support/small_disk.h"

namespace landfall {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSmallBudget = "budget.samples=8192";

class DiskTest : public testing::Test {
 protected:
  void SetUp() override {
    if (disk_ == nullptr) GTEST_SKIP() << "this user cannot mount a file system";
    cluster_ = std::make_unique<Cluster>(Words{"--max-running", "1"}, disk_->path() + "/data");
  }

  void SubmitThree(const Words& overrides = {}) {
    for (int i = 0; i < 3; ++i)
      ids_.push_back(cluster_->Submit(kCartpole, Words{kSmallBudget} + overrides));
    ASSERT_EQ(cluster_->learner().WordAfter("experiment 1: running from "), "0");
  }

  // Starts a worker, and waits until the disk's fault has caught up with the first experiment.
  void AwaitPause(const std::string& waiting_for) {
    worker_ = cluster_->StartWorker(/*sample_us=*/200);
    ASSERT_TRUE(Eventually([&] { return cluster_->Status("1").state() != "running"; }));
    ASSERT_TRUE(Eventually([&] { return cluster_->Status("3").waiting_for() == waiting_for; },
                           absl::Seconds(20)))
        << testing::PrintToString(cluster_->States());
    Program list({"landfall", "list", "--learner", cluster_->address()});
    EXPECT_EQ(list.Wait(), 0);
    EXPECT_THAT(list.output(), HasSubstr("queued, waiting for " + waiting_for));
    EXPECT_THAT(list.output(), HasSubstr("the queue is paused: "));
    EXPECT_EQ(cluster_->Metric("landfall_queue_paused"), 1);
  }

  // Every compile begins by opening the experiment's bundle. This outlasts the pause between tries.
  void ExpectNoCompile() const {
    const int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (const std::string& id : ids_) {
      const std::string bundle = cluster_->data_dir() + "/experiments/" + id + "/bundle.bin";
      EXPECT_GE(inotify_add_watch(events, bundle.c_str(), IN_OPEN), 0);
    }
    absl::SleepFor(absl::Seconds(6.5));
    std::array<char, 4096> buffer{};
    EXPECT_LT(read(events, buffer.data(), buffer.size()), 0) << "a bundle was opened";
    close(events);
  }

  void ExpectAllToFinish(const Words& overrides = {}) const {
    const std::string undisturbed = UndisturbedHash(kCartpole, Words{kSmallBudget} + overrides);
    for (const std::string& id : ids_) {
      const proto::Summary summary = cluster_->AwaitEnd(id);
      EXPECT_EQ(summary.state(), "succeeded") << summary.error();
      EXPECT_EQ(summary.weights_sha256(), undisturbed);
    }
    EXPECT_FALSE(cluster_->client().List().value().has_pause_reason());
  }

  std::unique_ptr<SmallDisk> disk_ = SmallDisk::Mount(16);
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Program> worker_;
  Words ids_;
};

TEST_F(DiskTest, AReadOnlyOnePausesTheQueueAlsoAcrossARestart) {
  SubmitThree();
  disk_->SetReadOnly(true);
  ASSERT_NO_FATAL_FAILURE(AwaitPause("a writable disk"));
  EXPECT_THAT(
      Program(cluster_->Command({"submit", kCartpole})).Result<proto::ErrorReport>(1).error(),
      HasSubstr("Read-only"));
  cluster_->StartLearner();
  EXPECT_THAT(cluster_->States(), ElementsAre("queued", "queued", "queued"));
  disk_->SetReadOnly(false);
  ExpectAllToFinish();
}

TEST_F(DiskTest, AFullOneCausesNoCompilesAndDeletingMakesRoom) {
  const TempFolder temp;
  const std::string spare = cluster_->Submit(kCartpole, {PaddedCartpole(temp, 3'000'000)});
  ASSERT_THAT(cluster_->client().Stop(spare), IsOk());
  for (int i = 0; i < 2; ++i) ids_.push_back(cluster_->Submit(kCartpole, {kSmallBudget}));
  disk_->Fill();
  worker_ = cluster_->StartWorker(/*sample_us=*/200);
  ASSERT_TRUE(Eventually([&] { return cluster_->Status("2").waiting_for() == "disk space"; }));
  ExpectNoCompile();
  EXPECT_THAT(cluster_->States(), ElementsAre("stopped", "queued", "queued"));
  ASSERT_EQ(Program(cluster_->Command({"delete", spare})).Wait(), 0);
  ExpectAllToFinish();
}

// Small files still fit, and a checkpoint does not.
TEST_F(DiskTest, ANearlyFullOnePausesTheQueueToo) {
  const Words large = {"network.critic=[256,256]"};
  SubmitThree(large);
  disk_->Fill(/*left_bytes=*/300'000);
  // The disk was quite full for a moment, and a probe may have paused the queue for that.
  ASSERT_TRUE(Eventually([&] { return cluster_->Metric("landfall_queue_paused") == 0; }));
  ASSERT_NO_FATAL_FAILURE(AwaitPause("disk space"));
  ExpectNoCompile();
  EXPECT_THAT(cluster_->States(), Each("queued"));
  disk_->Free();
  ExpectAllToFinish(large);
}

}  // namespace
}  // namespace landfall
