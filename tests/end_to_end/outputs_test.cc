// No command replaces a file that the user made or edited.
#include <map>
#include <ostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "tests/support/programs.h"
#include "tests/transfer/identify/arm_log.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using transfer::kArmRig;

constexpr const char* kRelease01 = "tests/data/releases/0.1/";

// The contents of every file, and the target of every link.
std::map<std::string, std::string> FilesIn(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink()) {
      files[entry.path()] = "-> " + fs::read_symlink(entry).string();
    } else if (entry.is_regular_file()) {
      files[entry.path()] = Contents(entry);
    }
  }
  return files;
}

class OutputsTest : public testing::Test {
 protected:
  OutputsTest() {
    WriteRandomRun(*TaskOf(kCartpole, {"episode.length_s=0.4", "control.action_scale=0.01"}), run_);
  }

  // What the policy did on a simulated robot.
  std::string PolicyLog() {
    std::string log = inputs_ / "policy.csv";
    if (fs::exists(log)) return log;
    EXPECT_EQ(Program({"landfall", "export", run_, "--out", inputs_ / "export"}).Wait(), 0);
    Program drive({"landfall-drive", inputs_ / "export", "--robot", "sim", "--option",
                   "clock=lockstep", "--length-s", "3", "--log", log});
    EXPECT_THAT(drive.Wait(), testing::AnyOf(0, 1)) << drive.errors();
    return log;
  }

  Words Command(const std::string& name, const std::string& out) {
    const Words start = {"landfall", name, "--out", out};
    if (name == "init") return start + Words{"--robot", "configs/robots/go2/go2.xml"};
    if (name == "excite") return start + Words{kArmRig, "--set", "rig.excitation.length_s=2"};
    if (name == "identify")
      return start + Words{kArmRig, inputs_.Write("arm.csv", transfer::LogOfArm()), "--set",
                           "rig={starts: 1, max_fit_s: 2}"};
    if (name == "refine" || name == "compare") return start + Words{run_, PolicyLog()};
    if (name == "play") return start + Words{run_, "--width", "64", "--length-s", "0.1"};
    if (name == "train") return start + Words{kCartpole, "--set", "budget.samples=1"};
    if (name == "gate")
      return start + Words{run_, "--set",
                           "gate={episodes: 2, draws: 1, bullet_episodes: 0, sweep_episodes: 0}"};
    return start + Words{run_};
  }

  // The gate and compare exit with 1 for what they find.
  static void ExpectDone(const Words& command) {
    Program program(command);
    EXPECT_THAT(program.Wait(), testing::Le(command[1] == "gate" || command[1] == "compare"))
        << program.errors();
  }

  void ExpectRefusal(const Words& command, const std::string& words) {
    const auto before = FilesIn(temp_ / "");
    Program program(command);
    EXPECT_EQ(program.Wait(), 2);
    EXPECT_THAT(program.errors(), HasSubstr(words));
    EXPECT_TRUE(FilesIn(temp_ / "") == before) << "a file was changed";
  }

  TempFolder temp_;
  TempFolder inputs_;
  const std::string run_ = inputs_ / "run";
};

struct FileOutput {
  std::string command;
  std::string extension;
};

std::ostream& operator<<(std::ostream& out, const FileOutput& output) {
  return out << output.command << "_" << output.extension;
}

class EachFile : public OutputsTest, public testing::WithParamInterface<FileOutput> {
 protected:
  [[nodiscard]] static std::string Name(const std::string& stem) {
    return stem + "." + GetParam().extension;
  }

  Words WriteTo(const std::string& stem) { return Command(GetParam().command, temp_ / Name(stem)); }
};

TEST_P(EachFile, IsReplacedWhereverItIsMovedUntilItIsEdited) {
  ExpectDone(WriteTo("first"));
  fs::copy(temp_ / Name("first"), temp_ / Name("copy"));
  ExpectDone(WriteTo("copy"));

  std::string edited = Contents(temp_ / Name("copy"));
  edited[edited.size() / 2] ^= 1;
  temp_.Write(Name("changed"), edited);
  ExpectRefusal(WriteTo("changed"), "was edited");
  ASSERT_THAT(AppendToFile(temp_ / Name("copy"), "# my note\n"), IsOk());
  ExpectRefusal(WriteTo("copy"), "was edited");
}

TEST_P(EachFile, NeverReplacesAUsersFileOrLink) {
  temp_.Write(Name("mine"), "mine");
  ExpectRefusal(WriteTo("mine"), "did not write it");
  ExpectRefusal(WriteTo("new/../mine"), "did not write it");
  fs::create_symlink("nowhere", temp_ / Name("link"));
  ExpectRefusal(WriteTo("link"), "is a symbolic link");

  const std::string beside = temp_.Write(Name("out") + ".tmp", "mine");
  ExpectDone(WriteTo("out"));
  ASSERT_TRUE(fs::exists(beside));
  EXPECT_EQ(Contents(beside), "mine");
}

INSTANTIATE_TEST_SUITE_P(, EachFile,
                         testing::ValuesIn(std::vector<FileOutput>{{"init", "yaml"},
                                                                   {"excite", "csv"},
                                                                   {"identify", "yaml"},
                                                                   {"refine", "yaml"},
                                                                   {"compare", "html"},
                                                                   {"gate", "html"},
                                                                   {"play", "mp4"},
                                                                   {"play", "gif"}}),
                         testing::PrintToStringParamName());

TEST_F(OutputsTest, IdentifyLeavesThePageBesideItsOverlayAlone) {
  temp_.Write("notes.html", "<p>mine</p>");
  ExpectRefusal(Command("identify", temp_ / "notes.yaml"), "notes.html exists");
}

TEST_F(OutputsTest, OneCommandDoesNotReplaceTheOutputOfAnother) {
  ExpectDone(Command("gate", temp_ / "page.html"));
  ExpectRefusal(Command("compare", temp_ / "page.html"), "`landfall compare` did not write it");
}

TEST_F(OutputsTest, AnOutputThatIsAlsoAnInputIsRefused) {
  const std::string fit = temp_ / "fit.yaml";
  ExpectDone(Command("identify", fit));
  const std::string rig = temp_.Write(
      "rig.yaml", absl::StrFormat("extends: [%s, fit.yaml]", fs::absolute(kArmRig).string()));
  ExpectRefusal({"landfall", "identify", rig, inputs_ / "arm.csv", "--out", fit}, "also an input");

  const std::string next = temp_ / "next.yaml";
  ExpectDone(Command("refine", next));
  ExpectRefusal(Command("refine", next) + Words{"--overlay", temp_ / "./next.yaml"},
                "also an input");
}

TEST_F(OutputsTest, AnOverlayOfRelease01IsRefusedSinceItMayBeEdited) {
  const std::string fit =
      temp_.Write("fit.yaml", "# Written by `landfall identify` from a.csv.\nrandomizers: {}\n");
  ExpectRefusal(Command("identify", fit), "move it away");
}

TEST_F(OutputsTest, AnOutputThatCannotBeWrittenIsRefusedBeforeTheWork) {
  const std::string file = temp_.Write("file", "mine");
  ExpectRefusal(Command("play", file + "/a.gif"), "cannot write in");
  ExpectRefusal({"landfall", "credentials", "--out", file + "/secrets"}, "cannot write in");
}

TEST_F(OutputsTest, CredentialsNeverReplaceEarlierOnes) {
  ExpectDone({"landfall", "credentials", "--out", temp_ / "secrets"});
  ExpectRefusal({"landfall", "credentials", "--out", temp_ / "secrets"}, "new or empty");
  ExpectRefusal({"landfall", "credentials", "--out", temp_ / "new/../secrets"}, "new or empty");
}

TEST_F(OutputsTest, AnExportIsReplacedUntilAnyOfItsFilesIsEdited) {
  ExpectDone(Command("export", temp_ / "first"));
  fs::rename(temp_ / "first", temp_ / "moved");
  const std::string notes = temp_.Write("moved/policy.json.tmp", "mine");
  // As if the export had been cut off.
  fs::remove(temp_ / "moved/policy.landfall");
  const Words again = Command("export", temp_ / "moved");
  ExpectDone(again);
  EXPECT_TRUE(fs::exists(notes));

  for (const std::string name : {"policy.json", "policy.onnx", "golden.json", "policy.landfall",
                                 "simulation/experiment.yaml", "simulation/model/cartpole.xml"}) {
    const std::string unedited = Contents(temp_ / ("moved/" + name));
    temp_.Write("moved/" + name, unedited + "\n");
    ExpectRefusal(again, name + " was edited");
    temp_.Write("moved/" + name, unedited);
  }
  fs::rename(temp_ / "moved/simulation/model", temp_ / "originals");
  fs::create_directory_symlink(temp_ / "originals", temp_ / "moved/simulation/model");
  ExpectRefusal(again, "symbolic link");
}

TEST_F(OutputsTest, AnExportOfAnotherRobotRemovesOnlyItsOwnFiles) {
  ExpectDone(Command("export", temp_ / "out"));
  const Words other = {"landfall", "export", inputs_ / "go2", "--out", temp_ / "out"};
  WriteRandomRun(*TaskOf(kGo2Walk), inputs_ / "go2");
  const std::string model = temp_.Write("out/simulation/model/go2.xml", "mine");
  ExpectRefusal(other, "go2.xml exists");
  fs::remove(model);
  ExpectDone(other);
  EXPECT_FALSE(fs::exists(temp_ / "out/simulation/model/cartpole.xml"));
  EXPECT_EQ(Program({"/bin/sh", "-c", "cd \"$0\" && sha256sum --strict -c landfall.sha256",
                     temp_ / "out"})
                .Wait(),
            0);
}

TEST_F(OutputsTest, AFolderThatOnlyLooksLikeAnExportIsRefused) {
  temp_.Write("mine/simulation/experiment.yaml", "seed: 1");
  ExpectRefusal(Command("export", temp_ / "mine"), "no landfall.sha256");
  fs::copy(fs::path(kRelease01) / "exports/legs", temp_ / "old", fs::copy_options::recursive);
  ExpectRefusal(Command("export", temp_ / "old"), "move it away");
}

TEST_F(OutputsTest, TrainRefusesAFolderOfOtherFilesThoughItHasAnEmptyCheckpoints) {
  for (const std::string name : {"policy.bin", "experiment.yaml", "metrics.csv", "summary.json",
                                 "training.html", "model/cartpole.xml"}) {
    fs::remove_all(temp_ / "mine");
    fs::create_directories(temp_ / "mine/checkpoints");
    temp_.Write("mine/" + name, "mine");
    ExpectRefusal(Command("train", temp_ / "mine"), "holds other files");
  }
}

TEST_F(OutputsTest, TrainGoesOnInAFolderThatWasCutOffBeforeItsFirstCheckpoint) {
  ExpectDone(Command("train", temp_ / "whole"));
  temp_.Write("cut/checkpoints/000000000000.ckpt.tmp", "LFCH");
  fs::copy(temp_ / "whole/model", temp_ / "cut/model");
  fs::copy(temp_ / "whole/experiment.yaml", temp_ / "cut");
  ExpectDone(Command("train", temp_ / "cut"));
}

TEST_F(OutputsTest, ResumingReplacesNothingThatTheUserChangedInTheRun) {
  const Words train = Command("train", temp_ / "run");
  const Words resume = train + Words{"--resume", "--set", "budget.samples=2048"};
  ExpectDone(train);
  const auto refuses = [&](const std::string& name, const std::string& from,
                           const std::string& to) {
    const std::string unedited = Contents(temp_ / ("run/" + name));
    temp_.Write("run/" + name,
                from.empty() ? unedited + to : absl::StrReplaceAll(unedited, {{from, to}}));
    ExpectRefusal(resume, name);
    temp_.Write("run/" + name, unedited);
  };
  refuses("experiment.yaml", "", "# my note\n");
  refuses("metrics.csv", "\n", ",mine\n");
  refuses("metrics.csv", "", "# my note\n");
  refuses("summary.json", "\"format\"", "\"note\": \"mine\", \"format\"");
  refuses("policy.bin", "", "mine");
  refuses("training.html", "<h1>", "<h1>My ");

  // A crash has cut a row short.
  ASSERT_THAT(AppendToFile(temp_ / "run/metrics.csv", "2048,2,0.1"), IsOk());
  const std::string beside = temp_.Write("run/metrics.csv.tmp", "mine");
  ExpectDone(resume);
  EXPECT_TRUE(fs::exists(beside));
}

TEST_F(OutputsTest, ARunWhoseBudgetWasEditedInPlaceResumesAndKeepsTheEdit) {
  ExpectDone(Command("train", temp_ / "run"));
  const std::string edited = absl::StrReplaceAll(Contents(temp_ / "run/experiment.yaml"),
                                                 {{"samples: 1\n", "samples: 2048  # more\n"}});
  const std::string file = temp_.Write("run/experiment.yaml", edited);
  EXPECT_EQ(Program({"landfall", "train", file, "--out", temp_ / "run", "--resume", "--json"})
                .Result<proto::Summary>()
                .samples(),
            2048);
  EXPECT_TRUE(Contents(file) == edited);
}

TEST_F(OutputsTest, ARunOfRelease01IsResumedAndGatedAndItsFilesAreKept) {
  const std::string run = temp_ / "run";
  fs::copy(fs::path(kRelease01) / "runs/legs", run, fs::copy_options::recursive);
  const std::string experiment = Contents(run + "/experiment.yaml");
  const std::string page = Contents("tests/data/page_of_release_0_1.html");
  temp_.Write("run/training.html", page);
  temp_.Write("run/gate.html", page);
  temp_.Write("run/gate.old.html", "mine");
  ExpectDone(Words{"landfall", "train", run + "/experiment.yaml", "--out", run, "--resume"} +
             Set({"budget.samples=32"}));
  ExpectDone(Words{"landfall", "gate", run} +
             Set({"gate={episodes: 1, draws: 0, bullet_episodes: 0, sweep_episodes: 0}",
                  "episode.length_s=0.1"}));
  auto files = FilesIn(run);
  EXPECT_TRUE(files[run + "/experiment.old.yaml"] == experiment);
  EXPECT_TRUE(files[run + "/training.old.html"] == page);
  EXPECT_TRUE(files[run + "/gate.old2.html"] == page);
  EXPECT_EQ(files[run + "/gate.old.html"], "mine");
  EXPECT_THAT(files[run + "/gate.html"], HasSubstr("Release gate: everything"));
}

TEST_F(OutputsTest, APageThatIsMadeWhileTheGateRunsIsKept) {
  const std::string page = temp_ / "page.html";
  Program gate(Command("gate", page) + Set({"gate.episodes=2000"}));
  // The gate marks its checkpoint straight after it has claimed the page.
  ASSERT_TRUE(Eventually(
      [&] { return fs::exists(run_ + "/checkpoints/000000000000.keep") || gate.Wait({}) >= 0; }));
  temp_.Write("page.html", "mine");
  EXPECT_EQ(gate.Wait(), 2);
  EXPECT_EQ(Contents(page), "mine");
}

}  // namespace
}  // namespace landfall
