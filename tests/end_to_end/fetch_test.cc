#include <csignal>

#include "common/store/run_folder.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"
#include "tests/support/small_disk.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class FetchTest : public testing::Test {
 protected:
  void SubmitAndStop(const Words& overrides = {}) const {
    ASSERT_THAT(cluster_.client().Stop(cluster_.Submit(kCartpole, overrides)), IsOk());
  }

  // A shell in `folder` fetches into it, and then reads the run from where it stands.
  [[nodiscard]] Words FetchFromWithin(const std::string& folder, const std::string& out) const {
    return {"/bin/sh",
            "-c",
            R"(cd "$1" && "$0" fetch 1 --out "$2" --learner "$3" >&2 && cat model/cartpole.xml)",
            SiblingProgram("landfall"),
            folder,
            out,
            cluster_.address()};
  }

  // Returns once the download has begun. The model is 2 s long on this link.
  std::unique_ptr<Program> StartSlowFetch(const std::string& out) {
    auto fetch = std::make_unique<Program>(
        Words{"landfall", "fetch", "1", "--out", out, "--learner", link_.address()});
    EXPECT_TRUE(Eventually([&] { return link_.connections() > 0; }));
    return fetch;
  }

  TempFolder temp_;
  Cluster cluster_{{"--checkpoint-interval-s", "1"}};
  Proxy link_{cluster_.port(), {}, {.bits_per_second = 2e6}};
  const std::string slow_model_ = PaddedCartpole(temp_, 500'000);
  const std::string run_ = cluster_.data_dir() + "/experiments/1/run";
};

TEST_F(FetchTest, FillsTheWorkingDirectory) {
  SubmitAndStop();
  fs::create_directory(temp_ / "here");
  Program shell(FetchFromWithin(temp_ / "here", "."));
  EXPECT_EQ(shell.Wait(), 0) << shell.errors();
  EXPECT_EQ(shell.output(), Contents("tests/data/cartpole.xml"));
  EXPECT_TRUE(fs::exists(temp_ / "here/training.html"));
  for (const fs::directory_entry& entry : fs::directory_iterator(temp_ / "here"))
    EXPECT_THAT(entry.path().filename().string(), testing::Not(HasSubstr("partial")));
}

TEST_F(FetchTest, FillsAnEmptyMountPoint) {
  const auto disk = SmallDisk::Mount(8);
  if (disk == nullptr) GTEST_SKIP() << "this user cannot mount a file system";
  SubmitAndStop();
  for (const bool as_ext4_leaves_it : {false, true}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(disk->path()))
      fs::remove_all(entry.path());
    if (as_ext4_leaves_it) fs::create_directory(disk->path() + "/lost+found");
    Program shell(disk->Inside(FetchFromWithin(disk->mount_point(), disk->mount_point())));
    EXPECT_EQ(shell.Wait(), 0) << shell.errors();
    EXPECT_EQ(shell.output(), Contents("tests/data/cartpole.xml"));
  }
}

TEST_F(FetchTest, ReplacesNoFileThatAppearsMeanwhile) {
  SubmitAndStop({slow_model_});
  fs::create_directory(temp_ / "out");
  const auto fetch = StartSlowFetch(temp_ / "out");
  fetch->process().Signal(SIGSTOP);
  const std::string mine = temp_.Write("out/policy.bin", "mine");
  fetch->process().Signal(SIGCONT);
  EXPECT_EQ(fetch->Wait(), 2) << fetch->errors();
  EXPECT_EQ(Contents(mine), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(temp_ / "out"), {}), 1);
}

TEST_F(FetchTest, OneThatWasKilledIsNotInTheWayOfTheNext) {
  SubmitAndStop({slow_model_});
  fs::create_directory(temp_ / "out");
  StartSlowFetch(temp_ / "out").reset();
  EXPECT_EQ(Program(cluster_.Command({"fetch", "1", "--out", temp_ / "out"})).Wait(), 0);
}

TEST_F(FetchTest, FailsForARunThatHasGone) {
  SubmitAndStop();
  for (const std::string& gone :
       {run_ + "/checkpoints", run_ + "/model", run_, cluster_.data_dir()}) {
    fs::rename(gone, temp_ / "moved");
    EXPECT_EQ(Program(cluster_.Command({"fetch", "1", "--out", temp_ / "out"})).Wait(), 1) << gone;
    EXPECT_EQ(fs::remove_all(temp_ / "out"), 0) << gone;
    fs::rename(temp_ / "moved", gone);
  }
  EXPECT_THAT(cluster_.client().Fetch("1", temp_ / "out"), IsOk());
}

TEST_F(FetchTest, FailsForARunWhoseFolderWasMovedWhileItTrained) {
  const auto worker = cluster_.StartWorker(/*sample_us=*/200);
  cluster_.AwaitSamples(cluster_.Submit(kCartpole, {"budget.samples=1e12"}), 1);
  fs::rename(cluster_.data_dir(), temp_ / "moved");
  EXPECT_THAT(cluster_.AwaitEnd("1").error(), HasSubstr("was moved or removed"));
  EXPECT_EQ(Program(cluster_.Command({"fetch", "1", "--out", temp_ / "out"})).Wait(), 1);
  cluster_.StartLearner();
  EXPECT_EQ(cluster_.Submit(kCartpole), "2");
}

// The model is larger than gRPC's window, so the learner is still sending when they are pruned.
TEST_F(FetchTest, KeepsCheckpointsThatArePrunedMeanwhile) {
  SubmitAndStop({PaddedCartpole(temp_, 40'000'000)});
  const std::string weights = store::RunFolder(run_).ReadCheckpoint().value().weights_sha256();
  Proxy link(cluster_.port(), {}, {.bits_per_second = 100e6});
  fs::create_directory(temp_ / "out");
  Program fetch(
      {"landfall", "fetch", "1", "--out", temp_ / "out/run", "--learner", link.address()});
  ASSERT_TRUE(Eventually([&] {
    std::error_code changing;
    for (fs::recursive_directory_iterator entry(temp_ / "out", changing), end;
         !changing && entry != end; entry.increment(changing)) {
      if (entry->path().filename() == "summary.json") return true;
    }
    return false;
  }));
  fs::remove_all(run_ + "/checkpoints");
  ASSERT_EQ(fetch.Wait(), 0) << fetch.errors();
  const auto fetched = store::RunFolder(temp_ / "out/run").ReadCheckpoint();
  ASSERT_THAT(fetched, IsOk());
  EXPECT_EQ(fetched->weights_sha256(), weights);
}

}  // namespace
}  // namespace landfall
