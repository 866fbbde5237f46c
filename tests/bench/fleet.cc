// What faults cost a fleet of real processes. Run by `make bench-fleet` on a quiet machine.
#include <algorithm>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/store/run_folder.h"
#include "tests/bench/tables.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

constexpr const char* kEndless = "budget.samples=1e12";
constexpr const char* kGap = "the longest time between two updates afterwards";

Table& faults = Tables::Add({"fault", "what is measured", "result"});
Table& slow_link = Tables::Add({"with a model of 5 MB and a link of 1 Mbit/s", "time"});

std::string SecondsText(double seconds) { return absl::StrFormat("%.1f s", seconds); }

std::string FaultText(std::string_view victim, int signal) {
  return absl::StrCat(victim, signal == SIGKILL ? " is killed." : " is frozen.");
}

double Seconds(absl::Time since) { return absl::ToDoubleSeconds(absl::Now() - since); }

// The longest time between two updates in the next `seconds`.
double LongestGapS(const Cluster& cluster, const std::string& id, double seconds) {
  double longest = 0;
  for (const absl::Time start = absl::Now(); Seconds(start) < seconds;) {
    const absl::Time before = absl::Now();
    cluster.AwaitSamples(id, cluster.Status(id).samples() + 1);
    longest = std::max(longest, Seconds(before));
  }
  return longest;
}

// Workers here are slowed by sleeping, as if each had a machine of its own.
TEST(Fleet, ADeadOrFrozenWorkerDelaysTrainingByAtMostFiveSeconds) {
  const Cluster cluster;
  const auto survivor = cluster.StartWorker(/*sample_us=*/200);
  const std::string id = cluster.Submit(kGo2Walk, {kEndless, "rollout.steps=6"});
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const auto victim = cluster.StartWorker(/*sample_us=*/200);
    cluster.AwaitWorkers(2);
    cluster.AwaitSamples(id, cluster.Status(id).samples() + 4000);
    victim->process().Signal(signal);
    const double longest = LongestGapS(cluster, id, 6);
    faults.AddRow({FaultText("A worker", signal), kGap, SecondsText(longest)});
    EXPECT_LT(longest, 5);
  }
}

TEST(Fleet, ALostReplicaDelaysTrainingByAtMostTenSeconds) {
  const Cluster cluster({"--threads", "1"});
  const auto worker = cluster.StartWorker();
  const auto survivor = cluster.StartReplica();
  const std::string id = cluster.Submit(kGo2Walk, {kEndless, "ppo.epochs=20"});
  for (const int signal : {SIGKILL, SIGSTOP}) {
    for (const bool hits_sums : {false, true}) {
      const auto victim = cluster.StartReplica();
      ASSERT_TRUE(Eventually([&] { return ChildOf(*victim, "landfall-sum") > 0; }));
      cluster.AwaitSamples(id, cluster.Status(id).samples() + 8000);
      const pid_t pid = hits_sums ? ChildOf(*victim, "landfall-sum") : victim->process().pid();
      ASSERT_GT(pid, 0);
      kill(pid, signal);
      const double longest = LongestGapS(cluster, id, 8);
      faults.AddRow({FaultText(hits_sums ? "A replica's `landfall-sum`" : "A replica", signal),
                     kGap, SecondsText(longest)});
      EXPECT_LT(longest, 10);
    }
  }
}

TEST(Fleet, AFiveMegabyteModelCrossesALinkOfOneMegabit) {
  const Cluster cluster;
  const TempFolder temp;
  const std::string model = PaddedCartpole(temp, 5'000'000);
  const Proxy link(cluster.port(), {}, {.bits_per_second = 1e6, .queue = std::chrono::seconds(1)});
  const auto time = [&link](const Words& words) {
    const absl::Time start = absl::Now();
    Program command(Words{"landfall"} + words + Words{"--learner", link.address()});
    EXPECT_EQ(command.Wait(), 0) << command.errors();
    slow_link.AddRow({absl::StrCat("`landfall ", words.front(), "`"), SecondsText(Seconds(start))});
  };
  time(Words{"submit", kCartpole} + Set({model, kEndless}));
  const auto near = cluster.StartWorker(/*sample_us=*/200);
  cluster.AwaitSamples("1", 1);
  time({"fetch", "1", "--out", temp / "run"});
  EXPECT_TRUE(Contents(temp / "run/model/padded.xml") == Contents(temp / "padded.xml"));
  EXPECT_THAT(store::RunFolder(temp / "run").ReadCheckpoint(), IsOk());

  const absl::Time start = absl::Now();
  const auto far = cluster.StartWorker(/*sample_us=*/200, {"--learner", link.address()});
  cluster.AwaitWorkers(2);
  double longest = 0;
  while (cluster.client().ListWorkers().value().workers(1).completed_units() == 0) {
    ASSERT_LT(Seconds(start), 200);
    longest = std::max(longest, LongestGapS(cluster, "1", 0.1));
  }
  slow_link.AddRow({"until a worker's first result", SecondsText(Seconds(start))});
  slow_link.AddRow({"the longest time between two updates meanwhile", SecondsText(longest)});
  EXPECT_LT(longest, 5);
  EXPECT_EQ(link.connections(), 3);

  far->process().Signal(SIGSTOP);
  longest = LongestGapS(cluster, "1", 20);
  slow_link.AddRow({"the same after that worker is frozen", SecondsText(longest)});
  EXPECT_LT(longest, 5);
}

TEST(Fleet, AKilledLearnerLosesAtMostThirtySeconds) {
  Cluster cluster;
  const auto worker = cluster.StartWorker(/*sample_us=*/200);
  const std::string id = cluster.Submit(kCartpole, {kEndless});
  const store::RunFolder run(cluster.data_dir() + "/experiments/1/run");
  // The worst moment is just before the next checkpoint.
  absl::SleepFor(absl::Seconds(29.5));
  const double reached = cluster.Status(id).wall_seconds();
  cluster.StartLearner();
  const double lost = reached - run.ReadCheckpoint().value().totals().wall_seconds();
  faults.AddRow({"The learner is killed just before a checkpoint.",
                 "the training time that is lost", SecondsText(lost)});
  EXPECT_LT(lost, 30);
}

TEST(Fleet, OneWorkerTenTimesSlowerCostsUnderTenPercent) {
  const Cluster cluster;
  const auto first = cluster.StartWorker(/*sample_us=*/200);
  const auto second = cluster.StartWorker(/*sample_us=*/200);
  const auto run = [&](int workers) {
    cluster.AwaitWorkers(workers);
    return cluster.AwaitEnd(cluster.Submit(kCartpole, {"budget.samples=61440", "rollout.envs=128"}))
        .wall_seconds();
  };
  std::vector<double> ratios;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const double without = run(2);
    const auto slow = cluster.StartWorker(/*sample_us=*/2'100);
    ratios.push_back(run(3) / without);
  }
  faults.AddRow({"A third worker joins that is 10 times slower.",
                 "the run's time, relative to a run without that worker",
                 absl::StrFormat("%.2f", MedianOf(ratios))});
  EXPECT_LT(MedianOf(ratios), 1.1);
}

}  // namespace
}  // namespace landfall
