#include "common/config/experiment_file.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "common/config/sweep.h"
#include "common/config/to_yaml.h"
#include "tests/support/fixtures.h"

namespace landfall::config {
namespace {

using testing::ElementsAre;

constexpr std::string_view kMinimal =
    "robot: {model: robot.xml, kp: 1, kd: 1}\n"
    "observations: {actor: {joint_pos: {}}}\n"
    "rewards: {alive: {weight: 1}, tilt: {weight: -1}}\n";

class ExperimentFileTest : public testing::Test {
 protected:
  absl::StatusOr<proto::Experiment> ReadText(std::string_view text, const Words& overrides = {}) {
    auto file = ReadExperimentFile(folder_.Write("walk.yaml", text), overrides);
    if (!file.ok()) return file.status();
    return file->experiment;
  }

  // `text` starts on line 2 of a file that extends the minimal one.
  absl::StatusOr<proto::Experiment> Read(std::string_view text, const Words& overrides = {}) {
    folder_.Write("robots/base.yaml", kMinimal);
    return ReadText(absl::StrCat("extends: robots/base.yaml\n", text), overrides);
  }

  TempFolder folder_;
};

TEST_F(ExperimentFileTest, FillsDefaultsAndNamesItselfAfterTheFile) {
  const proto::Experiment experiment = Read("").value();
  EXPECT_EQ(experiment.name(), "walk");
  EXPECT_TRUE(experiment.ppo().has_gamma());
  EXPECT_THAT(experiment.network().actor(), ElementsAre(128, 128));
  EXPECT_EQ(experiment.curriculum().stages_size(), 1);
}

TEST_F(ExperimentFileTest, APathIsRelativeToTheFileThatHoldsIt) {
  EXPECT_EQ(Read("")->robot().model(), folder_ / "robots/robot.xml");
  EXPECT_EQ(Read("robot: {model: mine.xml}")->robot().model(), folder_ / "mine.xml");
  EXPECT_EQ(Read("", {"robot.model=here.xml"})->robot().model(), "here.xml");
}

TEST_F(ExperimentFileTest, NumbersMayBeWrittenAsPeopleWriteThem) {
  for (const char* number : {"4e6", "4_000_000", "4.0e+6", "+4000000", "04000000"}) {
    EXPECT_EQ(Read(absl::StrCat("budget: {samples: ", number, "}"))->budget().samples(), 4'000'000)
        << number;
  }
  for (const char* number :
       {"4,000", "'4'", "4__0", "_4", "1.5", "0x10", ".nan", "inf", "4 M", "", "[4]"}) {
    EXPECT_THAT(Read(absl::StrCat("budget:\n  samples: ", number)),
                FailsWith("walk.yaml:3: budget.samples: must be a whole number from 1 to"))
        << number;
  }
}

TEST_F(ExperimentFileTest, MappingsMergeNullRemovesAndBlankKeeps) {
  const proto::Experiment experiment =
      Read("rewards:\n  torque: {weight: 2}\n  tilt: null\n  alive:\n").value();
  ASSERT_EQ(experiment.rewards_size(), 2);
  EXPECT_EQ(ToYaml(experiment.rewards(0).value()), "{weight: 1}");
  EXPECT_EQ(experiment.rewards(1).name(), "torque");
  EXPECT_THAT(Read("rewards:\n  tlit: ~"), FailsWith("walk.yaml:3", "none of this name"));
}

TEST_F(ExperimentFileTest, MergeKeysYieldToOwnKeysAndToEarlierMappings) {
  const proto::Ppo ppo = Read(
                             "x-a: &a {epochs: 7, gamma: 0.5}\nx-b: &b {gamma: 0.6, clip: 0.3}\n"
                             "ppo: {epochs: 9, <<: [*a, *b]}")
                             ->ppo();
  EXPECT_EQ(ppo.epochs(), 9);
  EXPECT_EQ(ppo.gamma(), 0.5);
  EXPECT_EQ(ppo.clip(), 0.3);
}

TEST_F(ExperimentFileTest, OverridesReachIntoMappingsAndListsInOrder) {
  const proto::Experiment experiment =
      Read("network: {actor: [8, 8]}",
           {"seed=2", "seed = 3", "network.actor.1=16", "network.critic=[4,5]", "rewards.tilt=null",
            "rewards.pose.weight=-3"})
          .value();
  EXPECT_EQ(experiment.seed(), 3);
  EXPECT_THAT(experiment.network().actor(), ElementsAre(8, 16));
  EXPECT_THAT(experiment.network().critic(), ElementsAre(4, 5));
  EXPECT_EQ(experiment.rewards(1).name(), "pose");
}

TEST_F(ExperimentFileTest, ErrorsNameTheFileTheLineAndTheWayOut) {
  EXPECT_THAT(Read("ppo:\n  gama: 0.9"),
              FailsWith("walk.yaml:3: ppo.gama: unknown key; did you mean 'gamma'?"));
  EXPECT_THAT(Read("seed: 1\n\nseed: 2"),
              FailsWith("walk.yaml:4: duplicate key 'seed', first at", "walk.yaml:2"));
  EXPECT_THAT(Read("ppo: {gamma: 1.5}"), FailsWith("walk.yaml:2", "from 0 to 1, not '1.5'"));
  EXPECT_THAT(Read("device: gpu"), FailsWith("walk.yaml:2", "did you mean 'cpu'"));
  EXPECT_THAT(Read("rollout: 5"), FailsWith("walk.yaml:2", "must be a mapping"));
  EXPECT_THAT(Read("rewards:\n  a,b: {}"), FailsWith("walk.yaml:3", "a name is a letter"));
  EXPECT_THAT(Read("robot:\n  feet: *_foot"), FailsWith("walk.yaml:3", "needs quotes"));
  EXPECT_THAT(Read("ppo:\n\tepochs: 2"), FailsWith("walk.yaml:3"));
  EXPECT_THAT(Read("seed: 1\n---\nseed: 2"), FailsWith("walk.yaml:4", "second YAML document"));
  EXPECT_THAT(Read("name: \"open\nseed: 2\n"), FailsWith("walk.yaml:2", "never closed"));
  EXPECT_THAT(Read("", {"rollout.env=3"}),
              FailsWith("--set 'rollout.env=3'", "did you mean 'envs'"));
  EXPECT_THAT(Read("", {"seed"}), FailsWith("expected key=value"));
  EXPECT_THAT(ReadText("seed: 1"), FailsWith("walk.yaml: robot.model: is missing"));
  EXPECT_THAT(ReadText(""), FailsWith("a mapping of keys, not nothing"));
  EXPECT_THAT(ReadText("\nextends: gone.yaml"),
              FailsWith("walk.yaml:2: extends: cannot read", "gone.yaml"));
  EXPECT_THAT(ReadText("extends: ./walk.yaml"), FailsWith("extends itself"));
}

TEST_F(ExperimentFileTest, AnErrorInABaseNamesTheBase) {
  folder_.Write("base.yaml", absl::StrCat(kMinimal, "episode: {length: 3}\n"));
  EXPECT_THAT(ReadText("extends: base.yaml"), FailsWith("base.yaml:4", "did you mean 'length_s'"));
}

TEST_F(ExperimentFileTest, EncodingsAndLineEndsChangeNothing) {
  const std::string clean = absl::StrCat(kMinimal, "ppo:\n  epochs: 3\n");
  const std::string expected = ToYaml(ReadText(clean).value());
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text :
       {"\xEF\xBB\xBF" + clean, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(clean, {{"\n", "\r"}}), utf16, "\n# note\n---\n" + clean + "---\n"}) {
    EXPECT_EQ(ToYaml(ReadText(text).value()), expected);
  }
  EXPECT_THAT(ReadText(clean + "name: caf\xE9\n"), FailsWith("walk.yaml:6", "UTF-8"));
}

TEST_F(ExperimentFileTest, NullRemovesAndBlankKeepsInUtf16OfEitherByteOrder) {
  folder_.Write("base.yaml", kMinimal);
  // The accented letter has two bytes in UTF-8 and one code unit in UTF-16.
  const std::u16string text =
      u"\uFEFFname: caf\u00E9\r\nextends: base.yaml\r\nrewards:\r\n  alive:\r\n  tilt: null\r\n";
  for (const bool big_endian : {false, true}) {
    std::string bytes;
    for (const char16_t unit : text) {
      bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
      bytes += static_cast<char>(big_endian ? unit : unit >> 8);
    }
    const proto::Experiment experiment = ReadText(bytes).value();
    EXPECT_EQ(experiment.name(), "caf\xC3\xA9");
    ASSERT_EQ(experiment.rewards_size(), 1);
    EXPECT_EQ(experiment.rewards(0).name(), "alive");
  }
}

TEST_F(ExperimentFileTest, RefusesWhatIsPastTheLimits) {
  std::string bomb = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 12; ++i) {
    absl::StrAppend(
        &bomb, "x-", i, ": &a", i, " [",
        absl::StrReplaceAll("N, N, N, N, N, N, N, N]\n", {{"N", absl::StrCat("*a", i - 1)}}));
  }
  EXPECT_THAT(Read(bomb), FailsWith("aliases expanded", "100,000"));
  EXPECT_THAT(Read("x-a: &a [*a]"), FailsWith("inside the value that it names"));
  EXPECT_THAT(Read("x-a: " + std::string(600, '[') + std::string(600, ']')),
              FailsWith("more than 32 deep"));
  EXPECT_THAT(Read("#" + std::string(1 << 20, 'x')), FailsWith("the limit is 1048576"));
  EXPECT_THAT(Read("network: {actor: [1, 1, 1, 1, 1, 1, 1, 1, 1]}"), FailsWith("the limit is 8"));
  EXPECT_THAT(Read("network: {actor: [4096]}"), FailsWith("from 1 to 2048"));
  EXPECT_THAT(Read("rollout: {envs: 1e6}"), FailsWith("from 1 to 262144"));
}

TEST_F(ExperimentFileTest, WhatIsWrittenReadsBackTheSame) {
  for (const char* name : {"plain", "'12'", "'true'", "'null'", "'a: b # c'", "'*\"'", "' é'"}) {
    proto::Experiment first =
        ReadExperimentFile(kGo2Walk, Words{absl::StrCat("name=", name)})->experiment;
    first.mutable_robot()->set_model("/robot.xml");
    EXPECT_EQ(ReadText(ToYaml(first)).value().SerializeAsString(), first.SerializeAsString())
        << name;
  }
}

TEST_F(ExperimentFileTest, AMangledFileIsReadOrRefusedByName) {
  const std::string original =
      absl::StrCat(kMinimal, "x-a: &a {epochs: 2}\nppo:\n  <<: *a\nnetwork:\n  actor:\n  - 3\n");
  constexpr std::string_view kLetters = "{}[],:-?&*!|>'\"#%\n\t <~a1.";
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    std::string text = original;
    for (int edit = 0; edit <= trial % 3; ++edit)
      text[random.Below(text.size())] = kLetters[random.Below(kLetters.size())];
    EXPECT_THAT(ReadText(text).status(), testing::AnyOf(IsOk(), FailsWith("walk.yaml"))) << text;
  }
}

TEST(Differences, NamesEachChangedKey) {
  const proto::Experiment before = ReadExperimentFile(kGo2Walk)->experiment;
  const auto changes = Differences(
      before,
      ReadExperimentFile(kGo2Walk, Words{"ppo.gamma=0.9", "rewards.tilt=null"})->experiment);
  EXPECT_THAT(changes, ElementsAre(testing::FieldsAre("rewards.tilt", "{weight: -2.5}", "absent"),
                                   testing::FieldsAre("ppo.gamma", "0.97", "0.9")));
  EXPECT_THAT(Differences(before, before), testing::IsEmpty());
}

TEST(Sweeps, GiveEveryCombinationAndKeepListsWhole) {
  EXPECT_THAT(ExpandSweeps(Words{"seed=1, 2", "a=[1,2],'x,y'"}).value(),
              ElementsAre(Words{"seed=1", "a=[1,2]"}, Words{"seed=1", "a='x,y'"},
                          Words{"seed=2", "a=[1,2]"}, Words{"seed=2", "a='x,y'"}));
  EXPECT_THAT(ExpandSweeps({}).value(), ElementsAre(Words{}));
  EXPECT_THAT(ExpandSweeps(Words(10, "a=1,2")), FailsWith("more than 1000"));
}

TEST(ParseNumber, ReadsBackEveryDoubleExactly) {
  Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double value =
        trial % 2 == 0 ? std::bit_cast<double>(random.Bits()) : random.Uniform(-1e3, 1e3);
    if (!std::isfinite(value)) continue;
    ASSERT_EQ(ParseNumber(NumberText(value)), value);
  }
}

}  // namespace
}  // namespace landfall::config
