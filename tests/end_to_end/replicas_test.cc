// However many learners share a run, and whatever happens to them, the weights are the same.
#include <csignal>

#include "common/store/run_folder.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

using testing::HasSubstr;

// 8 partitions, which do not line up with the shards.
const Words kEightPartitions = {"rollout={envs: 100, shard_envs: 9}", "budget.samples=8000"};

proto::Summary TrainWithLearners(const std::string& file, const Words& settings, int learners) {
  const TempFolder temp;
  return Program(Words{"landfall", "train", file, "--out", temp / "run", "--json", "--learners",
                       std::to_string(learners)} +
                 Set(settings))
      .Result<proto::Summary>();
}

TEST(Replicas, OneTwoThreeAndEightLearnersGiveOneHash) {
  const std::string alone = UndisturbedHash(kCartpole, kEightPartitions);
  for (const int learners : {2, 3, 8}) {
    const proto::Summary summary = TrainWithLearners(kCartpole, kEightPartitions, learners);
    EXPECT_EQ(summary.learners(), learners);
    EXPECT_EQ(summary.weights_sha256(), alone) << learners;
  }
}

TEST(Replicas, ShareATeacherAndItsRecurrentStudent) {
  const Words settings = {
      "rollout={envs: 64, steps: 8}", "ppo={epochs: 2, minibatches: 1}",
      "budget.samples=3000",          "teacher={samples: 1000, latent: 3}",
      "distillation.samples=1000",    "network={recurrent: gru, recurrent_width: 8}"};
  const proto::Summary summary = TrainWithLearners(kCartpole, settings, 3);
  EXPECT_EQ(summary.phase(), "ppo");
  EXPECT_EQ(summary.learners(), 2) << "the student has fewer partitions than its teacher";
  EXPECT_EQ(summary.weights_sha256(), UndisturbedHash(kCartpole, settings));
}

class ReplicaFaultsTest : public testing::Test {
 protected:
  // With this many epochs, the learners are nearly always in mid-update.
  const Words settings_ = {"rollout.envs=96", "ppo.epochs=20"};

  void AwaitLearners(int count) const {
    ASSERT_TRUE(Eventually([&] { return cluster_.Status(id_).learners() == count; })) << count;
  }

  void ExpectUndisturbedWeights() {
    const proto::Summary summary = cluster_.client().Stop(id_).value();
    EXPECT_EQ(summary.state(), "stopped") << summary.error();
    EXPECT_EQ(summary.weights_sha256(),
              UndisturbedHash(kCartpole, settings_ + Words{"budget.samples=" +
                                                           std::to_string(summary.samples())}));
  }

  Cluster cluster_{{"--threads", "1"}};
  std::unique_ptr<Program> worker_ = cluster_.StartWorker();
  std::unique_ptr<Program> first_ = cluster_.StartReplica({"--name", "first"});
  std::unique_ptr<Program> second_ = cluster_.StartReplica();
  std::string id_ = cluster_.Submit(kCartpole, settings_ + Words{"budget.samples=1e9"});
};

TEST_F(ReplicaFaultsTest, OneIsKilledAndAnotherJoins) {
  AwaitLearners(3);
  first_.reset();
  AwaitLearners(2);
  first_ = cluster_.StartReplica();
  AwaitLearners(3);
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("replica first has left"));
  ExpectUndisturbedWeights();
}

TEST_F(ReplicaFaultsTest, OneIsFrozenAndLaterWakes) {
  AwaitLearners(3);
  first_->process().Signal(SIGSTOP);
  AwaitLearners(2);
  EXPECT_EQ(cluster_.Metric("landfall_run_redone_updates_total"), 1);
  first_->process().Signal(SIGCONT);
  AwaitLearners(3);
  ExpectUndisturbedWeights();
}

TEST_F(ReplicaFaultsTest, TheSumsHangWhileEveryLearnerIsAlive) {
  AwaitLearners(3);
  const pid_t sums = ChildOf(*first_, "landfall-sum");
  ASSERT_GT(sums, 0);
  kill(sums, SIGSTOP);
  AwaitLearners(1);
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("a sum has stalled"));
  AwaitLearners(3);
  ExpectUndisturbedWeights();
}

TEST(Replicas, AreListedWithTheWorkers) {
  const Cluster cluster;
  // The learner's image sets these variables.
  const Program replica({"/usr/bin/env", "LANDFALL_DATA_DIR=/data", "LANDFALL_LISTEN=127.0.0.1:0",
                         SiblingProgram("landfall-learner"), "--join", cluster.address(), "--name",
                         "second", "--threads", "2"});
  ASSERT_TRUE(Eventually([&] { return cluster.Metric("landfall_fleet_replicas ") == 1; }))
      << replica.errors();
  const auto list = Program(cluster.Command({"workers"})).Result<proto::WorkerList>();
  ASSERT_EQ(list.replicas_size(), 1);
  EXPECT_EQ(list.replicas(0).name(), "second");
  EXPECT_EQ(list.replicas(0).threads(), 2);
  Program text({"landfall", "workers", "--learner", cluster.address()});
  ASSERT_EQ(text.Wait(), 0);
  EXPECT_THAT(text.output(),
              testing::ContainsRegex("no workers\n\nREPLICA.*\nsecond +127.0.0.1 +2 "));
}

TEST(Replicas, RefuseTheFlagsOfAQueue) {
  const Cluster cluster;
  for (const Words& flags : std::vector<Words>{
           {"--data-dir", "data"}, {"--listen=127.0.0.1:0"}, {"--max-running", "2"}}) {
    const auto replica = cluster.StartReplica(flags);
    EXPECT_EQ(replica->Wait(), 2);
    EXPECT_THAT(replica->errors(), HasSubstr("does not apply with --join"));
  }
}

// In a network namespace of its own, so that nothing could be sent even if the refusal failed.
TEST(Replicas, NeedToBeToldThatAnotherMachinesNetworkIsPrivate) {
  const Words offline = {"/usr/bin/unshare", "--map-root-user", "--net"};
  if (Program(offline + Words{"true"}).Wait() != 0)
    GTEST_SKIP() << "this machine allows no user namespaces";
  Program replica(offline + Words{SiblingProgram("landfall-learner"), "--join", "10.0.0.1:7447",
                                  "--insecure", "--metrics", "off"});
  EXPECT_EQ(replica.Wait(), 2);
  EXPECT_THAT(replica.errors(), HasSubstr("--private-network"));
}

TEST(Precision, IsSettledWhenARunStartsAndKeptWhenItResumes) {
  const TempFolder temp;
  const auto train = [&temp](const std::string& run, const Words& settings) {
    return Program(
               Words{"landfall", "train", kCartpole, "--out", temp / run, "--resume", "--json"} +
               Set(settings))
        .Result<proto::Summary>();
  };
  const proto::Summary automatic = train("auto", {"budget.samples=2048"});
  const std::string other = automatic.precision() == "float32" ? "bfloat16" : "float32";
  EXPECT_EQ(train("same", {"budget.samples=2048", "ppo.precision=" + automatic.precision()})
                .weights_sha256(),
            automatic.weights_sha256());
  EXPECT_NE(train("other", {"budget.samples=2048", "ppo.precision=" + other}).weights_sha256(),
            automatic.weights_sha256());

  // As if the run had begun on another kind of CPU.
  const store::RunFolder folder(temp / "auto");
  ASSERT_THAT(folder.WriteCheckpoint(store::RunFolder(temp / "other").ReadCheckpoint().value()),
              IsOk());
  const proto::Summary resumed = train("auto", {"budget.samples=4096"});
  EXPECT_EQ(resumed.precision(), other);
  EXPECT_EQ(resumed.weights_sha256(),
            UndisturbedHash(kCartpole, {"budget.samples=4096", "ppo.precision=" + other}));
}

}  // namespace
}  // namespace landfall
