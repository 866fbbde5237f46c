// `make soak`: seeded faults for SOAK_MINUTES (20), after which the weights must be those of an
// undisturbed run and memory must have stopped growing. SOAK_SEED (1) decides the faults.
#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/random.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

// Workers are slowed, so that the undisturbed run takes minutes and not as long again.
constexpr int kSampleUs = 500;
constexpr int kFaultsPerMinute = 7;

int Setting(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

class Soak : public testing::Test {
 protected:
  Soak() {
    for (auto& worker : workers_) worker = StartWorker();
  }

  std::unique_ptr<Program> StartWorker() {
    return cluster_.StartWorker(kSampleUs, {"--learner", proxy_.address()});
  }

  // The faults that would end the learner or the long-lived worker come only in the first half.
  std::string Disturb(bool first_half) {
    std::unique_ptr<Program>& worker = workers_[random_.Below(workers_.size())];
    switch (random_.Below(first_half ? 9 : 7)) {
      case 0:
        worker = StartWorker();
        return "worker killed";
      case 1:
        worker->process().Signal(SIGTERM);
        worker->Wait();
        worker = StartWorker();
        return "worker drained";
      case 2:
        Freeze(*worker);
        return "worker frozen";
      case 3:
        Freeze(*long_lived_);
        return "long-lived worker frozen";
      case 4:
        proxy_.Cut();
        return "connections cut";
      case 5:
        proxy_.BlackHole();
        return "connections black-holed";
      case 6:
        EXPECT_EQ(cluster_.AwaitEnd(cluster_.Submit(kCartpole, {"seed=2", "budget.samples=4096"}))
                      .state(),
                  "succeeded");
        return "second experiment";
      case 7:
        long_lived_ = StartWorker();
        for (auto& other : workers_) other = StartWorker();
        return "all workers killed";
      default:
        cluster_.StartLearner();
        return "learner killed";
    }
  }

  void Freeze(Program& worker) {
    worker.process().Signal(SIGSTOP);
    absl::SleepFor(absl::Seconds(random_.Uniform(0.5, 7)));
    worker.process().Signal(SIGCONT);
  }

  Random random_{static_cast<uint64_t>(Setting("SOAK_SEED", 1))};
  Cluster cluster_;
  Proxy proxy_{cluster_.port()};
  std::unique_ptr<Program> long_lived_ = StartWorker();
  std::array<std::unique_ptr<Program>, 2> workers_;
};

TEST_F(Soak, EndsOnTheUndisturbedHashInSteadyMemory) {
  const int faults = kFaultsPerMinute * Setting("SOAK_MINUTES", 20);
  const std::string id = cluster_.Submit(kCartpole, {"budget.samples=1e12"});
  const absl::Time start = absl::Now();
  std::map<std::string, int> counts;
  std::array<double, 2> halfway{};
  const auto memory = [this] {
    return std::array{MemoryBytes(cluster_.learner(), "VmRSS"), MemoryBytes(*long_lived_, "VmRSS")};
  };
  for (int fault = 0; fault < faults; ++fault) {
    // The last quarter of the first half spares them too, so that neither is measured while it
    // starts.
    ++counts[Disturb(fault < faults * 3 / 8)];
    absl::SleepFor(start + absl::Minutes(fault + 1) / kFaultsPerMinute - absl::Now());
    if (fault + 1 == faults / 2) halfway = memory();
  }
  const std::array<double, 2> end = memory();
  const proto::Summary summary = cluster_.client().Stop(id).value();
  std::cout << faults << " faults " << testing::PrintToString(counts) << "\n"
            << summary.samples() << " samples, " << summary.weights_sha256() << "\n"
            << "resident MB halfway and at the end: learner " << halfway[0] / 1e6 << ", "
            << end[0] / 1e6 << "; worker " << halfway[1] / 1e6 << ", " << end[1] / 1e6
            << std::endl;  // NOLINT(performance-avoid-endl)
  EXPECT_EQ(summary.state(), "stopped") << summary.error();
  EXPECT_LT(end[0], 1.05 * halfway[0]);
  EXPECT_LT(end[1], 1.05 * halfway[1]);
  EXPECT_EQ(summary.weights_sha256(),
            UndisturbedHash(kCartpole, {absl::StrCat("budget.samples=", summary.samples())}));
}

}  // namespace
}  // namespace landfall
