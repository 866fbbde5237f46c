// What each release wrote (scripts/store_release.sh) must open in this one.
#include <csignal>

#include "absl/strings/str_split.h"
#include "proto/transfer.pb.h"
#include "task/curriculum/curriculum_spec.h"
#include "tests/runtime/bench.h"
#include "tests/support/cluster.h"
#include "transfer/eval/scenario.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReleases = "tests/data/releases";

Words Releases() {
  Words names;
  for (const auto& folder : fs::directory_iterator(kReleases))
    names.push_back(folder.path().filename());
  return names;
}

double LastOf(const fs::path& curves, const std::string& column, size_t rows_before = 0) {
  const Words rows = absl::StrSplit(Contents(curves), '\n', absl::SkipEmpty());
  const Words names = absl::StrSplit(rows.front(), ',');
  const Words cells = absl::StrSplit(rows.at(rows.size() - 1 - rows_before), ',');
  return std::stod(cells.at(std::ranges::find(names, column) - names.begin()));
}

class StoredRelease : public testing::TestWithParam<std::string> {
 protected:
  StoredRelease() {
    fs::copy(fs::path(kReleases) / GetParam(), temp_ / "", fs::copy_options::recursive);
  }

  // The folders in `runs` or `exports`. A later release has more of them than an earlier one.
  [[nodiscard]] Words FoldersIn(const std::string& kind) const {
    Words folders;
    for (const auto& entry : fs::directory_iterator(temp_ / kind)) {
      if (entry.is_directory()) folders.push_back(entry.path());
    }
    EXPECT_THAT(folders, testing::SizeIs(testing::Ge(IsFirstRelease() ? 2U : 3U)));
    return folders;
  }

  // Release 0.1 stored no rig, and no run with scans and a clip.
  static bool IsFirstRelease() { return GetParam() == "0.1"; }

  TempFolder temp_;
};

TEST_P(StoredRelease, ARunGoesOn) {
  for (const std::string& run : FoldersIn("runs")) {
    SCOPED_TRACE(run);
    const double value_loss = LastOf(run + "/metrics.csv", "value_loss");
    Program train({"landfall", "train", run + "/experiment.yaml", "--out", run, "--resume", "--set",
                   "budget.samples=32", "--json"});
    EXPECT_EQ(train.Result<proto::Summary>().updates(), 4);
    // The episodes of a later release go on, unless the layout of their states has changed since.
    if (IsFirstRelease()) {
      EXPECT_THAT(train.errors(), testing::HasSubstr("start afresh"));
    }
    EXPECT_EQ(LastOf(run + "/metrics.csv", "value_loss", 1), value_loss);
    // This follows from the stored networks and optimiser far more than from the episodes.
    const double expected = LastOf(run + ".csv", "action_std");
    EXPECT_NEAR(LastOf(run + "/metrics.csv", "action_std"), expected, 2e-3 * expected);
  }
}

TEST_P(StoredRelease, ARunIsEvaluatedAndExported) {
  for (const std::string& run : FoldersIn("runs")) {
    proto::Summary stored;
    ParseJson(Contents(run + "/summary.json"), stored);
    EXPECT_EQ(Program({"landfall", "eval", run, "--episodes", "1", "--json"})
                  .Result<proto::EvalReport>()
                  .weights_sha256(),
              stored.weights_sha256());
    EXPECT_EQ(Program({"landfall", "export", run, "--out", run + "_export"}).Wait(), 0);
  }
}

// A run holds a hash of its model's files as they were loaded. If a later release loaded them in
// another way, no stored pass would count any more.
TEST_P(StoredRelease, ARunDoesNotCountAsEdited) {
  for (const std::string& run : FoldersIn("runs")) {
    const auto subject = transfer::LoadSubject({.run = run});
    ASSERT_TRUE(subject.ok()) << subject.status();
    EXPECT_FALSE(subject->is_edited) << run;
  }
}

TEST_P(StoredRelease, AVerdictGoesIntoAnExport) {
  EXPECT_EQ(Program({"landfall", "export", temp_ / "runs/legs", "--out", temp_ / "new", "--json"})
                .Result<proto::ExportReport>()
                .verdict(),
            "failed");
}

TEST_P(StoredRelease, ADivergenceIsReplayed) {
  EXPECT_EQ(Program({"landfall", "diagnose", temp_ / "queue/experiments/1/run", "--json"})
                .Result<proto::DivergenceReport>()
                .cause(),
            "rewards.odd");
}

// Opening it also runs its golden steps.
TEST_P(StoredRelease, AnExportRuns) {
  for (const std::string& folder : FoldersIn("exports")) {
    LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
    options.soft_start_s = 0;
    options.allow_unverified = 1;
    std::array<char, 500> error{};
    LandfallRuntime* runtime = landfall_open(folder.c_str(), &options, error.data(), error.size());
    ASSERT_NE(runtime, nullptr) << error.data();
    Bench bench(runtime);
    bench.readings["command"] = {0.5, 0, 0.2};
    EXPECT_EQ(bench.PowerOn(), LANDFALL_STATE_RUNNING) << folder << ": " << bench.reason();
  }
}

TEST_P(StoredRelease, AnExportKeepsItsCommandsWithinTraining) {
  const auto drive = [this](const std::string& name, const std::string& command) {
    Program program({"landfall-drive", temp_ / "exports/" + name, "--robot", "sim", "--option",
                     "clock=lockstep", "--log", temp_ / "log.csv", "--length-s", "0.1", "--command",
                     command});
    program.Wait();
    return program.errors();
  };
  EXPECT_THAT(
      drive("legs", "1.2,0,0"),
      testing::ContainsRegex(IsFirstRelease() ? "clamped.* to 0.9[89]" : "clamped.* -1 to 1"));
  EXPECT_THAT(drive("arm", "0.5,0,0.09"), testing::HasSubstr("the goal is refused"));
}

TEST_P(StoredRelease, ATrajectoryIsPlayed) {
  if (IsFirstRelease()) return;
  Program drive({"landfall-drive", temp_ / "rig/trajectory.csv", "--robot", "sim", "--option",
                 "experiment=" + temp_ / "rig/rig.yaml", "--option", "clock=lockstep", "--log",
                 temp_ / "new.csv"});
  EXPECT_EQ(drive.Wait(), 0) << drive.errors();
}

TEST_P(StoredRelease, ALogGivesTheFitThatItsOverlayHolds) {
  if (IsFirstRelease()) return;
  Program identify({"landfall", "identify", temp_ / "rig/rig.yaml", temp_ / "rig/log.csv", "--out",
                    temp_ / "rig/new.yaml"});
  ASSERT_EQ(identify.Wait(), 0) << identify.errors();
  const auto damping = [this](const std::string& overlay) {
    const std::string both = temp_.Write("rig/both.yaml", "extends: [rig.yaml, " + overlay + R"(]
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}})");
    const task::Range range = task::WidestRange(TaskOf(both)->curriculum_spec, 0);
    EXPECT_LT(range.high - range.low, 0.5) << overlay;
    return (range.low + range.high) / 2;
  };
  EXPECT_NEAR(damping("new.yaml"), damping("overlay.yaml"), 0.05);
}

TEST_P(StoredRelease, AQueueKeepsItsResultsAndGoesOn) {
  Cluster cluster;
  cluster.learner().process().Signal(SIGTERM);
  ASSERT_EQ(cluster.learner().Wait(), 0);
  fs::remove_all(cluster.data_dir());
  fs::copy(temp_ / "queue", cluster.data_dir(), fs::copy_options::recursive);
  cluster.StartLearner();
  EXPECT_EQ(cluster.Status("1").state(), "succeeded");
  EXPECT_EQ(cluster.Status("1").samples(), 24);
  const auto worker = cluster.StartWorker();
  const proto::Summary second = cluster.AwaitEnd("2");
  EXPECT_EQ(second.state(), "succeeded") << second.error();
  EXPECT_EQ(second.samples(), 32);
  EXPECT_EQ(cluster.Submit(kCartpole), "3");
}

INSTANTIATE_TEST_SUITE_P(, StoredRelease, testing::ValuesIn(Releases()));

}  // namespace
}  // namespace landfall
