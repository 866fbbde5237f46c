#include "tests/support/programs.h"

namespace landfall {
namespace {

using testing::HasSubstr;

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
  for (const Words& command : std::vector<Words>{{"landfall"},
                                                 {"landfall", "check"},
                                                 {"landfall", "train"},
                                                 {"landfall", "eval"},
                                                 {"landfall", "submit"},
                                                 {"landfall", "fetch"},
                                                 {"landfall-learner"},
                                                 {"landfall-worker"}}) {
    Program help(command + Words{"--help"});
    EXPECT_EQ(help.Wait(), 0);
    EXPECT_THAT(help.output(), HasSubstr("Example:\n  landfall"));
  }
}

TEST(CommandLine, AShippedExperimentGoesByItsName) {
  const auto check = [](const std::string& name) {
    return Program({"landfall", "check", name, "--json"});
  };
  EXPECT_EQ(check("go2_walk_cluster").Result<proto::CheckReport>().envs(), 2048);
  EXPECT_THAT(check("go2_wakl").Result<proto::ErrorReport>(2).error(),
              HasSubstr("did you mean 'go2_walk'?"));
  EXPECT_THAT(check("go2_walk.yaml").Result<proto::ErrorReport>(2).error(),
              HasSubstr("for the shipped one, write 'go2_walk'"));
  const TempFolder temp;
  const std::string own = temp.Write("own.yaml", "extends: go2_walk");
  EXPECT_EQ(check(own).Result<proto::CheckReport>().joints_size(), 12);
  temp.Write("go2_walk", "extends: " + std::filesystem::absolute(kCartpole).string());
  EXPECT_EQ(check(own).Result<proto::CheckReport>().joints_size(), 1) << "a file of that name wins";
}

TEST(CommandLine, BashCompletesCommandsAndFlags) {
  Program shell({"/bin/bash", "-c", R"sh(source <("$0" completion bash)
      try() { COMP_WORDS=(landfall "$@") COMP_CWORD=$#; _landfall; echo "${COMPREPLY[@]}"; }
      try st; try train --w)sh",
                 SiblingProgram("landfall")});
  EXPECT_EQ(shell.Wait(), 0) << shell.errors();
  EXPECT_EQ(shell.output(), "status stop\n--warm-start --workers\n");
}

TEST(CommandLine, BadInputExitsWithTwoAndOneJsonValue) {
  const auto refusal = [](const Words& words) {
    return Program(Words{"landfall"} + words + Words{"--json"})
        .Result<proto::ErrorReport>(2)
        .error();
  };
  EXPECT_THAT(refusal({"trian"}), HasSubstr("did you mean 'train'?"));
  EXPECT_THAT(refusal({"cancel", "3"}), HasSubstr("did you mean 'stop'?"));
  EXPECT_THAT(refusal({"eval", "run", "--episode", "5"}), HasSubstr("did you mean '--episodes'?"));
  EXPECT_THAT(refusal({"eval", "run", "--episodes", "0"}), HasSubstr("from 1 to 1000000"));
  EXPECT_THAT(refusal({"eval", "no-such-run"}), HasSubstr("is not a run"));
  EXPECT_THAT(refusal({"check", "no-such.yaml"}), HasSubstr("cannot read no-such.yaml"));
  EXPECT_THAT(refusal({"train", kGo2Walk}), HasSubstr("--out is required"));
  EXPECT_EQ(
      Program({"landfall", "check", kGo2Walk, "--json"}).Result<proto::CheckReport>().shards(), 8);
}

}  // namespace
}  // namespace landfall
