// Sweeps, stopping and deleting, and ids.
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/version.h"
#include "common/store/record_file.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;
using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr const char* kEightSeeds = "seed=1,2,3,4,5,6,7,8";

class QueueTest : public testing::Test {
 protected:
  [[nodiscard]] std::string Error(const Words& words, int status) const {
    return Program(cluster_.Command(words)).Result<proto::ErrorReport>(status).error();
  }

  [[nodiscard]] fs::path experiments() const { return cluster_.data_dir() + "/experiments"; }

  // Whatever the learner keeps there, under any name.
  [[nodiscard]] Words Folders() const {
    Words names;
    for (const fs::directory_entry& entry : fs::directory_iterator(experiments())) {
      if (std::error_code gone; entry.is_directory(gone)) names.push_back(entry.path().filename());
    }
    return names;
  }

  void KillLearner() {
    cluster_.learner().process().Signal(SIGKILL);
    cluster_.learner().Wait();
  }

  // The first runs, and waits for workers.
  void SubmitMany(int count) const {
    for (int i = 1; i <= count; ++i) ASSERT_EQ(cluster_.Submit(kCartpole), absl::StrCat(i));
    ASSERT_TRUE(Eventually([&] { return cluster_.Status("1").state() == "running"; }));
  }

  TempFolder temp_;
  Cluster cluster_{{"--max-running", "1", "--experiment-mib", "10"}};
};

TEST_F(QueueTest, ASweepWithAMemberThatTheLearnerRefusesQueuesNone) {
  EXPECT_THAT(Error({"submit", kCartpole, "--sweep", "rollout.envs=64,16384"}, 2),
              HasSubstr("the limit is 10 MiB (--experiment-mib)"));
  EXPECT_THAT(cluster_.Ids(), IsEmpty());
  EXPECT_THAT(Folders(), IsEmpty());
  EXPECT_EQ(cluster_.Submit(kCartpole), "1");
}

TEST_F(QueueTest, ASweepThatDoesNotFitTheQueueQueuesNone) {
  SubmitMany(1);
  KillLearner();
  // With one running, these leave room for two.
  for (int id = 2; id <= 9'999; ++id) {
    const fs::path folder = experiments() / absl::StrCat(id);
    fs::create_directory(folder);
    fs::create_hard_link(experiments() / "1/entry.bin", folder / "entry.bin");
  }
  cluster_.StartLearner();
  ASSERT_TRUE(Eventually([&] { return cluster_.Status("1").state() == "running"; }));
  EXPECT_THAT(Error({"submit", kCartpole, "--sweep", "seed=1,2,3"}, 1), HasSubstr("limit"));
  ASSERT_EQ(cluster_.Ids().size(), 9'999);
  EXPECT_THAT(Program(cluster_.Command({"submit", kCartpole, "--sweep", "seed=1,2"}))
                  .Result<proto::SubmitReport>()
                  .ids(),
              ElementsAre("10000", "10001"));
}

TEST_F(QueueTest, ASweepIsWholeOrAbsentAfterACrash) {
  Program submit(cluster_.Command({"submit", kCartpole, "--sweep", kEightSeeds}));
  ASSERT_TRUE(Eventually([&] { return Folders().size() >= 2; }));
  KillLearner();
  submit.process().Signal(SIGKILL);
  cluster_.StartLearner();
  EXPECT_THAT(cluster_.Ids(), AnyOf(IsEmpty(), SizeIs(8)));
  EXPECT_EQ(Folders().size(), cluster_.Ids().size());
}

TEST_F(QueueTest, ASweepIsWholeOrAbsentAfterALostConnection) {
  auto link = std::make_unique<Proxy>(cluster_.port());
  Program submit({"landfall", "submit", kCartpole, "--sweep", kEightSeeds, "--learner",
                  link->address(), "--timeout-s", "0"});
  ASSERT_TRUE(Eventually([&] { return Folders().size() >= 2; }));
  link.reset();
  submit.Wait();
  ASSERT_TRUE(Eventually([&] { return Folders().size() == cluster_.Ids().size(); }));
  EXPECT_THAT(cluster_.Ids(), AnyOf(IsEmpty(), SizeIs(8)));
}

TEST_F(QueueTest, ASweepThatIsCutOffIsSentAgainAndQueuedOnce) {
  Proxy link(cluster_.port());
  Program submit({"landfall", "submit", kCartpole, "--sweep", "seed=5,6,7,8", "--learner",
                  link.address(), "--json"});
  ASSERT_TRUE(Eventually([&] { return Folders().size() >= 2; }));
  link.Cut();
  const auto report = submit.Result<proto::SubmitReport>();
  ASSERT_THAT(report.ids(), ElementsAre("1", "2", "3", "4"));
  EXPECT_THAT(cluster_.Ids(), SizeIs(4));
  EXPECT_EQ(report.experiments(3).seed(), 8);
}

// The folder is as docs/formats.md describes it in the middle of a commit.
TEST_F(QueueTest, FoldersOfACommitThatDidNotEndDoNotCount) {
  SubmitMany(3);
  KillLearner();
  proto::QueueHead head;
  head.set_last_id(4);
  for (const int id : {2, 3, 4}) head.add_uncommitted_ids(id);
  ASSERT_THAT(store::WriteRecord(experiments() / "head.bin", {"LFQUEUEH", 1, "head"}, head),
              IsOk());
  cluster_.StartLearner();
  EXPECT_THAT(cluster_.Ids(), ElementsAre("1"));
  EXPECT_THAT(Folders(), ElementsAre("1"));
  EXPECT_EQ(cluster_.Submit(kCartpole), "5");
}

TEST_F(QueueTest, AFolderOfOtherExperimentsIsRefusedAndLeftAlone) {
  const Words files = {temp_.Write("lab/experiments/2024/notes.txt", "a"),
                       temp_.Write("lab/experiments/new-1.partial/notes.txt", "b"),
                       temp_.Write("lab/experiments/7.deleted", "c")};
  EXPECT_THAT(Program({"landfall-learner", "--data-dir", temp_ / "lab", "--listen", "127.0.0.1:0",
                       "--json"})
                  .Result<proto::ErrorReport>(2)
                  .error(),
              HasSubstr("is not a learner's queue"));
  for (const std::string& file : files) EXPECT_TRUE(fs::exists(file)) << file;
}

TEST_F(QueueTest, AFolderOpensAfterACrashInItsFirstSubmission) {
  temp_.Write("data/experiments/new-1.partial/bundle.bin", "half");
  temp_.Write("data/experiments/head.bin.tmp", "half");
  const Cluster restarted({}, temp_ / "data");
  EXPECT_FALSE(fs::exists(temp_ / "data/experiments/new-1.partial"));
  EXPECT_EQ(restarted.Submit(kCartpole), "1");
}

TEST_F(QueueTest, AStartRemovesOnlyItsOwnLeftoversAndSaysWhatItFound) {
  SubmitMany(1);
  KillLearner();
  fs::remove(experiments() / "head.bin");
  for (const char* name : {"new-7.partial", "7.deleted", "new-a.partial", "notes.deleted"})
    fs::create_directory(experiments() / name);
  cluster_.StartLearner();
  EXPECT_THAT(Folders(), UnorderedElementsAre("1", "new-a.partial", "notes.deleted"));
  EXPECT_THAT(cluster_.learner().errors(),
              HasSubstr(absl::StrCat("Landfall ", SoftwareVersion(), ", data folder ",
                                     cluster_.data_dir(), ", 1 experiment\n")));
}

TEST_F(QueueTest, AnExperimentWaitsWhileARestartedLearnerHasTooLittleMemoryForIt) {
  const std::string data = temp_ / "data";
  ASSERT_EQ(Cluster({}, data).Submit(kCartpole, {"rollout.envs=16384"}), "1");
  {
    Cluster small({"--max-running", "1", "--experiment-mib", "10"}, data);
    ASSERT_TRUE(Eventually([&] { return small.Status("1").waiting_for() == "memory"; }));
    EXPECT_EQ(small.Status("1").state(), "queued");
    EXPECT_THAT(small.Status("1").error(),
                testing::AllOf(HasSubstr("--experiment-mib"), HasSubstr("--max-running")));
    EXPECT_EQ(small.Metric("landfall_queue_waiting_for_memory"), 1);
    EXPECT_EQ(small.Metric("landfall_queue_failures_total"), 0);
    ASSERT_EQ(small.Submit(kCartpole), "2");
    EXPECT_EQ(small.learner().WordAfter("experiment 2: running from "), "0");
  }
  EXPECT_EQ(Cluster({}, data).learner().WordAfter("experiment 1: running from "), "0");
}

TEST_F(QueueTest, FailuresAndFreeSpaceAreMetrics) {
  EXPECT_EQ(cluster_.Metric("landfall_queue_failures_total"), 0);
  EXPECT_THAT(cluster_.Metric("landfall_queue_disk_free_bytes"),
              testing::AllOf(testing::Gt(0.0),
                             testing::Le(static_cast<double>(fs::space(experiments()).capacity))));
  const auto worker = cluster_.StartWorker();
  const std::string id = cluster_.Submit(kCartpole, {"physics.divergence_speed=0.001"});
  ASSERT_EQ(cluster_.AwaitEnd(id).state(), "failed");
  EXPECT_EQ(cluster_.Metric("landfall_queue_failures_total"), 1);
}

TEST_F(QueueTest, ResumeTakesSeveralIdsAndResumesNoneIfOneIsUnknown) {
  SubmitMany(3);
  ASSERT_THAT(cluster_.client().StopExperiments({"1", "2", "3"}), IsOk());
  EXPECT_THAT(Error({"resume", "1", "9"}, 2), HasSubstr("no experiment '9'"));
  EXPECT_THAT(cluster_.States(), testing::Each("stopped"));
  const auto list = Program(cluster_.Command({"resume", "3", "1"})).Result<proto::ExperimentList>();
  ASSERT_EQ(list.experiments_size(), 2);
  EXPECT_EQ(list.experiments(0).id(), "3");
  EXPECT_THAT(cluster_.States(), ElementsAre(Not("stopped"), "stopped", Not("stopped")));
  EXPECT_EQ(Program(cluster_.Command({"resume", "2"})).Result<proto::Summary>().id(), "2");
}

TEST_F(QueueTest, EachMemberOfASweepKeepsItsOwnModel) {
  const std::string plain = Contents("tests/data/cartpole.xml");
  const Words models = {temp_.Write("a/m.xml", plain), temp_.Write("b/m.xml", plain + "\n")};
  ASSERT_EQ(Program(cluster_.Command({"submit", kCartpole, "--sweep", "seed=1,2", "--sweep",
                                      "robot.model=" + absl::StrJoin(models, ",")}))
                .Wait(),
            0);
  for (int id = 1; id <= 4; ++id) {
    EXPECT_EQ(Contents(experiments() / absl::StrCat(id) / "run/model/m.xml"),
              Contents(models[(id - 1) % 2]));
  }
}

TEST_F(QueueTest, StopTakesSeveralIdsAndStopsNoneIfOneIsUnknown) {
  SubmitMany(3);
  EXPECT_THAT(Error({"stop", "1", "9", "3"}, 2), HasSubstr("no experiment '9'"));
  EXPECT_THAT(cluster_.States(), ElementsAre("running", "queued", "queued"));
  const auto list =
      Program(cluster_.Command({"stop", "3", "1", "3"})).Result<proto::ExperimentList>();
  ASSERT_EQ(list.experiments_size(), 2);
  EXPECT_EQ(list.experiments(0).id(), "3");
  EXPECT_EQ(list.experiments(1).state(), "stopped");
  EXPECT_THAT(cluster_.States(), ElementsAre("stopped", Not("stopped"), "stopped"));
}

TEST_F(QueueTest, DeleteRemovesAllOrNone) {
  SubmitMany(3);
  EXPECT_THAT(Error({"delete", "3", "9"}, 2), HasSubstr("no experiment '9'"));
  EXPECT_THAT(Error({"delete", "3", "1"}, 2), HasSubstr("experiment 1 is running"));
  EXPECT_THAT(Folders(), UnorderedElementsAre("1", "2", "3"));

  EXPECT_THAT(Program(cluster_.Command({"delete", "3", "2"})).Result<proto::DeleteReport>().ids(),
              ElementsAre("3", "2"));
  EXPECT_THAT(Folders(), ElementsAre("1"));
  EXPECT_THAT(Error({"fetch", "3", "--out", temp_ / "run"}, 2), HasSubstr("no experiment '3'"));
  EXPECT_THAT(Error({"delete", "3"}, 2), HasSubstr("no experiment '3'"));

  ASSERT_THAT(cluster_.client().Stop("1"), IsOk());
  Program text({"landfall", "delete", "1", "--learner", cluster_.address()});
  EXPECT_EQ(text.Wait(), 0);
  EXPECT_EQ(text.output(), "deleted experiment 1\n");
  cluster_.StartLearner();
  EXPECT_THAT(cluster_.Ids(), IsEmpty());
  EXPECT_EQ(cluster_.Submit(kCartpole), "4");
}

TEST_F(QueueTest, NoIdIsGivenTwiceAfterTheFolderIsMovedAway) {
  SubmitMany(2);
  ASSERT_THAT(cluster_.client().Stop("2"), IsOk());
  ASSERT_THAT(cluster_.client().Stop("1"), IsOk());
  fs::rename(cluster_.data_dir(), temp_ / "moved");
  ASSERT_EQ(cluster_.Submit(kCartpole), "3");
  EXPECT_THAT(Error({"resume", "2"}, 1), HasSubstr("was moved or removed"));
  EXPECT_THAT(Program({"landfall-learner", "--data-dir", cluster_.data_dir(), "--listen",
                       "127.0.0.1:0", "--json"})
                  .Result<proto::ErrorReport>(2)
                  .error(),
              HasSubstr("in use"));
  cluster_.StartLearner();
  EXPECT_EQ(cluster_.Submit(kCartpole), "4");
}

TEST_F(QueueTest, ALearnerThatEndsLeavesItsLastIdWhereItsFolderWas) {
  SubmitMany(1);
  ASSERT_THAT(cluster_.client().Stop("1"), IsOk());
  fs::rename(cluster_.data_dir(), temp_ / "moved");
  cluster_.learner().process().Signal(SIGTERM);
  ASSERT_EQ(cluster_.learner().Wait(), 0);
  cluster_.StartLearner();
  EXPECT_EQ(cluster_.Submit(kCartpole), "2");
}

TEST_F(QueueTest, ARunThatUsedUpItsBudgetIsCalledFinished) {
  const auto worker = cluster_.StartWorker();
  const Words one_stage = {"budget.samples=1", "curriculum.stages=[{}]"};
  ASSERT_EQ(cluster_.AwaitEnd(cluster_.Submit(kCartpole, one_stage)).state(), "succeeded");
  ASSERT_EQ(cluster_.AwaitEnd(cluster_.Submit(kCartpole, {"budget.samples=1"})).stage(), 0);
  Program list({"landfall", "list", "--learner", cluster_.address()});
  ASSERT_EQ(list.Wait(), 0);
  EXPECT_THAT(list.output(), testing::ContainsRegex("\n1 +finished +1"));
  EXPECT_THAT(list.output(), testing::ContainsRegex("\n2 +finished short of the last stage"));
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("experiment 1: finished at 1,024 samples"));
  EXPECT_THAT(cluster_.learner().errors(), HasSubstr("experiment 2: finished short of the last"));
  EXPECT_THAT(list.output() + cluster_.learner().errors(), Not(HasSubstr("succeeded")));
}

}  // namespace
}  // namespace landfall
