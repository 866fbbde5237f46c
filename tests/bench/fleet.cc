// What faults cost a fleet of real processes. Run by `make bench-fleet` on a quiet machine.
#include <algorithm>
#include <csignal>
#include <iostream>

#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/store/run_folder.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

constexpr const char* kEndless = "budget.samples=1e12";

double Seconds(absl::Time since) { return absl::ToDoubleSeconds(absl::Now() - since); }

// Workers here are slowed by sleeping, as if each had a machine of its own.
TEST(Fleet, ADeadOrFrozenWorkerDelaysTrainingByAtMostFiveSeconds) {
  const Cluster cluster;
  const auto survivor = cluster.StartWorker(100);
  const std::string id = cluster.Submit(kGo2Walk, {kEndless, "rollout.steps=6"});
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const auto victim = cluster.StartWorker(100);
    cluster.AwaitWorkers(2);
    cluster.AwaitSamples(id, cluster.Status(id).samples() + 4000);
    victim->process().Signal(signal);
    double longest = 0;
    for (const absl::Time fault = absl::Now(); Seconds(fault) < 6;) {
      const absl::Time before = absl::Now();
      cluster.AwaitSamples(id, cluster.Status(id).samples() + 1);
      longest = std::max(longest, Seconds(before));
    }
    std::cout << "longest time between updates after "
              << (signal == SIGKILL ? "SIGKILL: " : "SIGSTOP: ") << longest << " s\n";
    EXPECT_LT(longest, 5);
  }
}

TEST(Fleet, AKilledLearnerLosesAtMostThirtySeconds) {
  Cluster cluster;
  const auto worker = cluster.StartWorker(100);
  const std::string id = cluster.Submit(kCartpole, {kEndless});
  const store::RunFolder run(cluster.data_dir() + "/experiments/1/run");
  // The worst moment is just before the next checkpoint.
  absl::SleepFor(absl::Seconds(29.5));
  const double reached = cluster.Status(id).wall_seconds();
  cluster.StartLearner();
  const double lost = reached - run.ReadCheckpoint().value().totals().wall_seconds();
  std::cout << "work lost with the learner: " << lost << " s\n";
  EXPECT_LT(lost, 30);
}

TEST(Fleet, OneWorkerTenTimesSlowerCostsUnderTenPercent) {
  const Cluster cluster;
  const auto first = cluster.StartWorker(100);
  const auto second = cluster.StartWorker(100);
  const auto run = [&](int workers) {
    cluster.AwaitWorkers(workers);
    return cluster.AwaitEnd(cluster.Submit(kCartpole, {"budget.samples=61440", "rollout.envs=128"}))
        .wall_seconds();
  };
  std::vector<double> ratios;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const double without = run(2);
    const auto slow = cluster.StartWorker(1050);
    ratios.push_back(run(3) / without);
  }
  std::cout << "time with the slow worker / without: " << testing::PrintToString(ratios) << "\n";
  EXPECT_LT(MedianOf(ratios), 1.1);
}

}  // namespace
}  // namespace landfall
