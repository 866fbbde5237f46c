#include <csignal>
#include <filesystem>

#include "proto/control.pb.h"
#include "proto/transfer.pb.h"
#include "tests/support/programs.h"

namespace landfall {
namespace {

using testing::HasSubstr;

Words TrainCartpole(const std::string& out, const Words& more) {
  return Words{"landfall", "train",  kCartpole, "--out",
               out,        "--json", "--set",   "budget.samples=2048"} +
         more;
}

TEST(LocalSweep, TrainsEachCombinationAsItsOwnRunAndPlotTellsThemApart) {
  const TempFolder temp;
  const Words sweep =
      TrainCartpole(temp / "all", {"--sweep", "seed=1,2", "--sweep", "network.actor=[8],[4, 4]"});
  const auto runs = Program(sweep).Result<proto::ExperimentList>().experiments();
  ASSERT_EQ(runs.size(), 4);
  EXPECT_EQ(runs[2].weights_sha256(),
            Program(TrainCartpole(temp / "one", Set({"seed=2", "network.actor=[8]"})))
                .Result<proto::Summary>()
                .weights_sha256());
  EXPECT_THAT(Program(sweep).Result<proto::ErrorReport>(2).error(), HasSubstr("add --resume"));
  EXPECT_EQ(Program(sweep + Words{"--resume"})
                .Result<proto::ExperimentList>()
                .experiments(3)
                .weights_sha256(),
            runs[3].weights_sha256());

  Words folders;
  for (const auto& entry : std::filesystem::directory_iterator(temp / "all"))
    folders.push_back(entry.path());
  const auto plot =
      Program(Words{"landfall", "plot", "--out", temp / "all.html", "--json"} + folders)
          .Result<proto::PlotReport>();
  EXPECT_EQ(plot.runs_size(), 4);
  EXPECT_THAT(plot.differing_keys(), testing::UnorderedElementsAre("seed", "network.actor"));

  const auto refusal = [](const Words& command) {
    return Program(command + Words{"--json"}).Result<proto::ErrorReport>(2).error();
  };
  EXPECT_THAT(refusal({"landfall", "plot", temp / "all", "--out", temp / "a.html"}),
              HasSubstr("is not a run's folder"));
  EXPECT_THAT(refusal({"landfall", "compare", folders[0], folders[1]}), HasSubstr("landfall plot"));
  EXPECT_THAT(refusal({"landfall", "watch", folders[0]}), HasSubstr("landfall view"));
}

TEST(LocalSweep, TrainsNothingIfALaterMemberIsInvalid) {
  const TempFolder temp;
  EXPECT_THAT(Program(TrainCartpole(temp / "all", {"--sweep", "ppo.gamma=0.9,1.5"}))
                  .Result<proto::ErrorReport>(2)
                  .error(),
              HasSubstr("ppo.gamma=1.5"));
  EXPECT_FALSE(std::filesystem::exists(temp / "all"));
}

TEST(TrainingPage, ReloadsItselfOnlyWhileTheRunTrains) {
  const TempFolder temp;
  Program train(TrainCartpole(temp / "run", Set({"budget.samples=1e12"})));
  const std::string page = temp / "run/training.html";
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(page); }));
  EXPECT_THAT(Contents(page), HasSubstr("refresh"));
  train.process().Signal(SIGINT);
  EXPECT_EQ(train.Wait(), 1);
  EXPECT_THAT(Contents(page), testing::Not(HasSubstr("refresh")));
}

}  // namespace
}  // namespace landfall
