// Whatever happens to real processes, the weights are those of an undisturbed run.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/store/run_folder.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// Slow enough for a fault to land well inside the run.
constexpr int kSampleUs = 120;
constexpr const char* kBudget = "budget.samples=51200";
constexpr const char* kLastCheckpoint = "/experiments/1/run/checkpoints/000000051200.ckpt";

class FaultsTest : public testing::Test {
 protected:
  void Begin(const Words& second_worker_flags = {}) {
    first_ = cluster_.StartWorker(kSampleUs);
    second_ = cluster_.StartWorker(kSampleUs, second_worker_flags);
    cluster_.AwaitWorkers(2);
    id_ = cluster_.Submit(kCartpole, {kBudget});
    cluster_.AwaitSamples(id_, 5000);
  }

  void ExpectUndisturbedEnd() {
    const proto::Summary summary = cluster_.AwaitEnd(id_);
    EXPECT_EQ(summary.state(), "succeeded") << summary.error();
    EXPECT_EQ(summary.weights_sha256(), UndisturbedHash(kCartpole, {kBudget}));
  }

  Cluster cluster_{{"--checkpoint-interval-s", "1"}};
  std::unique_ptr<Program> first_;
  std::unique_ptr<Program> second_;
  std::string id_;
};

TEST_F(FaultsTest, AWorkerIsKilled) {
  Begin();
  second_->process().Signal(SIGKILL);
  ExpectUndisturbedEnd();
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("was lost"));
}

TEST_F(FaultsTest, AllWorkersAreKilledAndOthersJoinLate) {
  Begin();
  first_.reset();
  second_.reset();
  cluster_.AwaitWorkers(0);
  EXPECT_EQ(cluster_.Status(id_).waiting_for(), "workers");
  first_ = cluster_.StartWorker(kSampleUs);
  cluster_.AwaitSamples(id_, 20'000);
  second_ = cluster_.StartWorker(0, {"--threads", "3"});
  ExpectUndisturbedEnd();
  EXPECT_GE(cluster_.Metric("landfall_fleet_reissued_units_total"), 1);
}

TEST_F(FaultsTest, AWorkerIsFrozenAndLaterWakes) {
  Begin();
  second_->process().Signal(SIGSTOP);
  cluster_.AwaitWorkers(1);
  second_->process().Signal(SIGCONT);
  cluster_.AwaitWorkers(2);
  ExpectUndisturbedEnd();
  EXPECT_GE(cluster_.Metric(R"(landfall_fleet_reissued_units_total{reason="late"})"), 1);
}

TEST_F(FaultsTest, AConnectionIsCutAndThenBlackHoled) {
  Proxy proxy(cluster_.port());
  Begin({"--learner", proxy.address()});
  const auto streams_of_second = [this] {
    return Words(absl::StrSplit(second_->errors(), "working for")).size() - 1;
  };
  proxy.Cut();
  ASSERT_TRUE(Eventually([&] { return streams_of_second() == 2; }));
  proxy.BlackHole();
  ASSERT_TRUE(Eventually([&] { return streams_of_second() == 3; }, absl::Seconds(30)));
  cluster_.AwaitWorkers(2);
  ExpectUndisturbedEnd();
}

TEST_F(FaultsTest, AWorkerDrainsOnSigterm) {
  Begin();
  second_->process().Signal(SIGTERM);
  EXPECT_EQ(second_->Wait(absl::Seconds(15)), 0);
  ExpectUndisturbedEnd();
  EXPECT_EQ(cluster_.Metric(R"(landfall_fleet_reissued_units_total{reason="lost"})"), 0);
}

TEST_F(FaultsTest, TheLearnerIsKilledAndThenTerminated) {
  Begin();
  const store::RunFolder run(cluster_.data_dir() + "/experiments/1/run");
  ASSERT_TRUE(Eventually([&] { return run.Checkpoints().size() > 1; }));
  cluster_.StartLearner();
  EXPECT_NE(cluster_.learner().WordAfter("running from "), "0");
  cluster_.AwaitSamples(id_, cluster_.Status(id_).samples() + 2000);
  cluster_.learner().process().Signal(SIGTERM);
  EXPECT_EQ(cluster_.learner().Wait(), 0);
  cluster_.StartLearner();
  ExpectUndisturbedEnd();
  EXPECT_EQ(std::ranges::count(Contents(run.metrics_file()), '\n'), 1 + 50);
}

// A pipe in the place of the temporary file holds the learner in the middle of its write.
TEST_F(FaultsTest, TheLearnerIsKilledInTheMiddleOfACheckpoint) {
  Begin();
  const std::string temporary = cluster_.data_dir() + kLastCheckpoint + ".tmp";
  ASSERT_EQ(mkfifo(temporary.c_str(), 0600), 0);
  const int pipe = open(temporary.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  ASSERT_GT(fcntl(pipe, F_SETPIPE_SZ, 4096), 0);
  std::string beginning(1000, '\0');
  ASSERT_TRUE(Eventually([&] { return read(pipe, beginning.data(), beginning.size()) > 0; }));
  cluster_.learner().process().Signal(SIGKILL);
  cluster_.learner().Wait();
  close(pipe);
  std::filesystem::remove(temporary);
  ASSERT_THAT(AppendToFile(temporary, beginning), IsOk());
  cluster_.StartLearner();
  ExpectUndisturbedEnd();
}

TEST_F(FaultsTest, TheNewestCheckpointIsDamaged) {
  Begin();
  const int64_t samples = cluster_.client().Stop(id_).value().samples();
  const std::string newest =
      absl::StrFormat("%s/experiments/1/run/checkpoints/%012d.ckpt", cluster_.data_dir(), samples);
  std::filesystem::resize_file(newest, 5000);
  ASSERT_EQ(Program(cluster_.Command({"resume", id_})).Wait(), 0);
  ExpectUndisturbedEnd();
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("using the checkpoint before it"));
}

TEST_F(FaultsTest, TheDiskIsFull) {
  Begin();
  std::filesystem::create_symlink("/dev/full", cluster_.data_dir() + kLastCheckpoint + ".tmp");
  proto::Summary waiting;
  ASSERT_TRUE(Eventually([&] { return (waiting = cluster_.Status(id_)).state() != "running"; }));
  EXPECT_EQ(waiting.waiting_for(), "disk space");
  EXPECT_THAT(waiting.error(), HasSubstr("No space left on device"));
  const store::RunFolder run(cluster_.data_dir() + "/experiments/1/run");
  EXPECT_EQ(waiting.weights_sha256(), run.ReadCheckpoint().value().weights_sha256());
  ExpectUndisturbedEnd();
}

TEST_F(FaultsTest, ASecondExperimentRunsBesideIt) {
  Begin();
  const Words other = {"seed=2", "budget.samples=1500", "rollout={envs: 16, shard_envs: 4}"};
  const proto::Summary beside = cluster_.AwaitEnd(cluster_.Submit(kGo2Walk, other));
  ExpectUndisturbedEnd();
  EXPECT_EQ(beside.weights_sha256(), UndisturbedHash(kGo2Walk, other));
}

TEST_F(FaultsTest, AnExperimentThatCrashesWorkersFailsAlone) {
  Begin();
  const TempFolder temp;
  const std::string model = temp.Write(
      "poison.xml",
      absl::StrReplaceAll(Contents("tests/data/cartpole.xml"), {{"cartpole", "poison"}}));
  const std::string poison = cluster_.Submit(kCartpole, {"robot.model=" + model});
  int deaths = 0;
  const auto restart_until_ended = [&](const std::string& id) {
    return Eventually([&] {
      for (std::unique_ptr<Program>* worker : {&first_, &second_}) {
        if ((*worker)->Wait(absl::ZeroDuration()) < 0) continue;
        ++deaths;
        *worker = cluster_.StartWorker(kSampleUs);
      }
      return cluster_.Status(id).state() == "failed" || cluster_.Status(id).state() == "succeeded";
    });
  };
  ASSERT_TRUE(restart_until_ended(poison));
  EXPECT_THAT(cluster_.Status(poison).error(),
              HasSubstr("even alone in a process: its process crashed (Aborted)"));
  ASSERT_TRUE(restart_until_ended(id_));
  EXPECT_THAT(deaths, testing::AllOf(testing::Ge(1), testing::Le(9)));
  ExpectUndisturbedEnd();
}

// Longer than a silent connection is allowed to be.
TEST(SlowUnit, IsNotLost) {
  const Cluster cluster;
  const auto worker = cluster.StartWorker(/*sample_us=*/56'000);
  const std::string id = cluster.Submit(kCartpole, {"rollout.envs=8", "budget.samples=1"});
  EXPECT_EQ(cluster.AwaitEnd(id).state(), "succeeded");
  EXPECT_GT(cluster.Metric("landfall_fleet_worker_busy_seconds_total"), 7);
  EXPECT_EQ(cluster.Metric("landfall_fleet_reissued_units_total"), 0);
}

}  // namespace
}  // namespace landfall
