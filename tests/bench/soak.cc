// `make soak`: SOAK_FAULTS (1,000) seeded faults, after which the weights must be those of an
// undisturbed run and memory must have stopped growing. SOAK_SEED (1) decides the faults.
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/random.h"
#include "tests/bench/tables.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

// Workers are slowed, so that the undisturbed run takes minutes and not as long again.
constexpr int kSampleUs = 500;
constexpr absl::Duration kFaultInterval = absl::Seconds(1);
// With this many epochs, a fault often finds the learners in mid-update.
constexpr const char* kEpochs = "ppo.epochs=16";

Table& results = Tables::Add({"measurement", "result"});

int Setting(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

class Soak : public testing::Test {
 protected:
  Soak() {
    for (auto& worker : workers_) worker = StartWorker();
    for (auto& replica : replicas_) replica = StartReplica();
  }

  std::unique_ptr<Program> StartWorker() {
    return cluster_.StartWorker(kSampleUs, {"--learner", proxy_.address()});
  }
  std::unique_ptr<Program> StartReplica() {
    return cluster_.StartReplica({"--join", proxy_.address()});
  }

  // Faults that halt everything for seconds are rare, so that training goes on between them. Those
  // that would end the learner or a long-lived process come only while `may_end_all` is set.
  std::string Disturb(bool may_end_all) {
    if (random_.Below(8) > 0) return random_.Below(2) == 0 ? DisturbWorker() : DisturbReplica();
    switch (random_.Below(may_end_all ? 8 : 6)) {
      case 0:
        Freeze(*long_lived_);
        return "long-lived worker frozen";
      case 1:
        if (random_.Below(3) > 0) return DisturbReplica();
        proxy_.BlackHole();
        return "connections black-holed";
      case 2:
        EXPECT_EQ(cluster_.AwaitEnd(cluster_.Submit(kCartpole, {"seed=2", "budget.samples=4096"}))
                      .state(),
                  "succeeded");
        return "second experiment";
      case 3:
        return SignalSums(*replicas_[random_.Below(replicas_.size())], SIGSTOP)
                   ? "replica's sums frozen"
                   : DisturbReplica();
      case 4:
        return SignalSums(cluster_.learner(), SIGKILL) ? "learner's sums killed" : DisturbReplica();
      case 5:
        proxy_.Cut();
        return "connections cut";
      case 6:
        long_lived_ = StartWorker();
        for (auto& other : workers_) other = StartWorker();
        return "all workers killed";
      default:
        cluster_.StartLearner();
        return "learner killed";
    }
  }

  std::string DisturbWorker() {
    std::unique_ptr<Program>& worker = workers_[random_.Below(workers_.size())];
    switch (random_.Below(5)) {
      case 0:
        Freeze(*worker);
        return "worker frozen";
      case 1:
        worker->process().Signal(SIGCONT);
        worker->process().Signal(SIGTERM);
        worker->Wait(absl::Seconds(2));
        worker = StartWorker();
        return "worker drained";
      default:
        worker = StartWorker();
        return "worker killed";
    }
  }

  std::string DisturbReplica() {
    std::unique_ptr<Program>& replica = replicas_[random_.Below(replicas_.size())];
    const uint64_t kind = random_.Below(8);
    if (kind == 0) {
      Freeze(*replica);
      return "replica frozen";
    }
    if (kind == 1 && SignalSums(*replica, SIGKILL)) return "replica's sums killed";
    replica = StartReplica();
    return "replica killed, and another joined";
  }

  // Returns whether the program was in a group.
  static bool SignalSums(Program& program, int signal) {
    const pid_t sums = ChildOf(program, "landfall-sum");
    return sums > 0 && kill(sums, signal) == 0;
  }

  void Freeze(Program& program) {
    program.process().Signal(SIGSTOP);
    thaws_[&program] = absl::Now() + absl::Seconds(random_.Uniform(0.5, 7));
  }

  // Waits for the time of the next fault, and wakes the programs whose freeze is over.
  void Pause() {
    absl::SleepFor(random_.Uniform(0.5, 1.5) * kFaultInterval);
    const auto thaw = [this](const std::unique_ptr<Program>& program) {
      if (thaws_[program.get()] < absl::Now()) program->process().Signal(SIGCONT);
    };
    thaw(long_lived_);
    std::ranges::for_each(workers_, thaw);
    std::ranges::for_each(replicas_, thaw);
  }

  Random random_{static_cast<uint64_t>(Setting("SOAK_SEED", 1))};
  Cluster cluster_{{"--checkpoint-interval-s", "1", "--threads", "1"}};
  Proxy proxy_{cluster_.port()};
  std::unique_ptr<Program> long_lived_ = StartWorker();
  std::array<std::unique_ptr<Program>, 2> workers_;
  std::array<std::unique_ptr<Program>, 3> replicas_;
  std::map<const Program*, absl::Time> thaws_;
};

TEST_F(Soak, EndsOnTheUndisturbedHashInSteadyMemory) {
  const int faults = Setting("SOAK_FAULTS", 1000);
  const std::string id = cluster_.Submit(kCartpole, {"budget.samples=1e12", kEpochs});
  std::map<std::string, int> counts;
  std::array<double, 2> halfway{};
  const auto memory = [this] {
    return std::array{MemoryBytes(cluster_.learner(), "VmRSS"), MemoryBytes(*long_lived_, "VmRSS")};
  };
  const absl::Time start = absl::Now();
  for (int fault = 0; fault < faults; ++fault) {
    // The last quarter of the first half spares them too, so that neither is measured while it
    // starts.
    ++counts[Disturb(fault < faults * 3 / 8)];
    Pause();
    if (fault + 1 == faults / 2) halfway = memory();
  }
  const std::array<double, 2> end = memory();
  const double redone = cluster_.Metric("landfall_run_redone_updates_total");
  const proto::Summary summary = cluster_.client().Stop(id).value();
  std::cerr << "faults: " << testing::PrintToString(counts) << "\n";
  results.AddRow({"faults", absl::StrFormat("%d in %.0f min", faults,
                                            absl::ToDoubleMinutes(absl::Now() - start))});
  results.AddRow({"updates redone since the learner last started", absl::StrCat(redone)});
  results.AddRow({"the learner's memory, halfway and at the end",
                  absl::StrFormat("%.1f and %.1f MB", halfway[0] / 1e6, end[0] / 1e6)});
  results.AddRow({"a worker's memory, halfway and at the end",
                  absl::StrFormat("%.1f and %.1f MB", halfway[1] / 1e6, end[1] / 1e6)});
  EXPECT_EQ(summary.state(), "stopped") << summary.error();
  EXPECT_GT(redone, 0);
  EXPECT_LT(end[0], 1.05 * halfway[0]);
  EXPECT_LT(end[1], 1.05 * halfway[1]);
  const std::string undisturbed =
      UndisturbedHash(kCartpole, {absl::StrCat("budget.samples=", summary.samples()), kEpochs});
  results.AddRow({"the final weights, against those of an undisturbed run",
                  summary.weights_sha256() == undisturbed ? "identical" : "different"});
  EXPECT_EQ(summary.weights_sha256(), undisturbed);
}

}  // namespace
}  // namespace landfall
