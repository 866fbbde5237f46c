// Timings and memory of a fleet, with real processes. Run by `make bench-fleet` on a quiet machine.
#include <grpcpp/channel.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>
#include <iostream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/rollout/training_runner.h"
#include "common/rpc/settings.h"
#include "common/store/run_folder.h"
#include "proto/fleet.grpc.pb.h"
#include "tests/support/cluster.h"

namespace landfall {
namespace {

constexpr const char* kEndless = "budget.samples=1e12";
constexpr const char* kClusterConfig = "configs/go2_walk_cluster.yaml";

double Seconds(absl::Time since) { return absl::ToDoubleSeconds(absl::Now() - since); }

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double CpuSeconds(Program& program) {
  std::string line;
  std::getline(std::ifstream(absl::StrCat("/proc/", program.process().pid(), "/stat")), line);
  const Words fields = absl::StrSplit(line.substr(line.rfind(')') + 2), ' ');
  return (std::stod(fields[11]) + std::stod(fields[12])) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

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
  EXPECT_LT(Median(ratios), 1.1);
}

// Answers every assignment at once with one recorded result, on a connection of its own.
class StandIn {
 public:
  StandIn(const Cluster& cluster, const proto::UnitResult& recorded)
      : stub_(rpc::Connect({Address::Parse(cluster.address()).value()})),
        thread_([this, &recorded] { Replay(recorded); }) {}
  ~StandIn() { context_.TryCancel(); }

 private:
  void Replay(const proto::UnitResult& recorded) {
    const auto stream = stub_.Work(&context_);
    proto::WorkerMessage reply;
    reply.mutable_hello()->set_protocol(rpc::kProtocolVersion);
    reply.mutable_hello()->set_threads(1);
    reply.mutable_hello()->set_capacity(2);
    stream->Write(reply);
    proto::Completion& completion = *reply.mutable_completion();
    *completion.mutable_result() = recorded;
    // Claims a real unit's duration, or the stand-ins' turns at the cores would look like lateness.
    completion.set_busy_seconds(0.5);
    for (proto::LearnerMessage message; stream->Read(&message);) {
      if (!message.has_assignment()) continue;
      completion.set_assignment(message.assignment().id());
      completion.mutable_result()->set_round(message.assignment().unit().round());
      completion.mutable_result()->set_shard(message.assignment().unit().shard());
      stream->Write(reply);
    }
    static_cast<void>(stream->Finish());
  }

  proto::Fleet::Stub stub_;
  grpc::ClientContext context_;
  std::jthread thread_;
};

TEST(Fleet, TheLearnersCostPerSampleDoesNotGrowWithTheWorkers) {
  const Words settings = {kEndless, "rollout.shard_envs=8", "episode.length_s=3600",
                          "terminations=null"};
  const auto task = TaskOf(kClusterConfig, settings);
  const proto::UnitResult recorded =
      rollout::TrainingRunner(task).Run(RandomActor(*task), {}).value();
  ASSERT_EQ(recorded.episodes_size(), 0) << "episodes would tie it to one shard and round";
  Cluster cluster;
  const std::string id = cluster.Submit(kClusterConfig, settings);
  ASSERT_EQ(cluster.Status(id).shards(), 512);
  const auto measure = [&](int workers) {
    std::deque<StandIn> fleet;
    for (int i = 0; i < workers; ++i) fleet.emplace_back(cluster, recorded);
    cluster.AwaitWorkers(workers);
    const auto after_updates = [&](int count) {
      const double target = cluster.Metric("landfall_run_updates_total") + count;
      while (!(cluster.Metric("landfall_run_updates_total") >= target))
        absl::SleepFor(absl::Milliseconds(40));
      return CpuSeconds(cluster.learner());
    };
    cluster.AwaitSamples(id, 1);
    const double before = after_updates(2);
    const double microseconds = (after_updates(10) - before) * 1e6 / (10 * 32'768);
    std::cout << workers << " stand-ins: " << microseconds
              << " us of the learner's CPU per sample, "
              << MemoryBytes(cluster.learner(), "VmRSS") / 1e6 << " MB\n";
    return microseconds;
  };
  std::vector<double> ratios;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const double few = measure(2);
    ratios.push_back(measure(256) / few);
  }
  std::cout << "256 / 2: " << testing::PrintToString(ratios) << "\n";
  EXPECT_LT(Median(ratios), 1.1);
}

TEST(Fleet, AFurtherEnvironmentCostsAWorkerUnderSixteenKilobytes) {
  const auto peak_bytes = [](int envs) {
    Cluster cluster;
    const auto worker = cluster.StartWorker(0, {"--threads", "2"});
    const Words settings = {absl::StrCat("rollout.envs=", envs),
                            absl::StrCat("budget.samples=", envs * 8 * 4)};
    EXPECT_EQ(cluster.AwaitEnd(cluster.Submit(kClusterConfig, settings)).state(), "succeeded");
    return std::pair(MemoryBytes(*worker, "VmHWM"), MemoryBytes(cluster.learner(), "VmHWM"));
  };
  const auto [small_worker, small_learner] = peak_bytes(1024);
  const auto [large_worker, large_learner] = peak_bytes(5120);
  std::cout << "peak bytes per further environment: worker " << (large_worker - small_worker) / 4096
            << " (of " << large_worker / 1e6 << " MB), learner "
            << (large_learner - small_learner) / 4096 << "\n";
  EXPECT_LT((large_worker - small_worker) / 4096, 16'000);
}

}  // namespace
}  // namespace landfall
