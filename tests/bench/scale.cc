// How the cost of a sample depends on the environments, the workers and the network's delay, with
// real processes. Run by `make bench-scale` on a quiet machine.
#include <grpcpp/channel.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/base/version.h"
#include "common/rpc/pieces.h"
#include "common/rpc/settings.h"
#include "proto/fleet.grpc.pb.h"
#include "task/rollout/training_runner.h"
#include "tests/bench/tables.h"
#include "tests/support/cluster.h"
#include "tests/support/proxy.h"

namespace landfall {
namespace {

constexpr const char* kClusterConfig = "configs/go2_walk_cluster.yaml";
constexpr int kSteps = 8;
constexpr int kShardEnvs = 32;
constexpr int kRepeats = 3;

Table& costs = Tables::Add({"measurement", "result"});
Table& learner_costs =
    Tables::Add({"environments", "workers", "CPU time for learning, µs per sample",
                 "CPU time for gRPC streams, µs per unit", "memory in MB"});

// Gives the median of the repeats, with the lowest and the highest in brackets.
std::string Spread(const std::vector<double>& ratios) {
  return absl::StrFormat("%.2f (%.2f to %.2f)", MedianOf(ratios), std::ranges::min(ratios),
                         std::ranges::max(ratios));
}

// Minibatches keep their size, and the policy stays as it began, so that only the number differs.
Words SizedTo(int envs, int rounds) {
  return {
      absl::StrFormat("rollout={envs: %d, steps: %d, shard_envs: %d}", envs, kSteps, kShardEnvs),
      absl::StrFormat("ppo={minibatches: %d, learning_rate: 1e-8, target_kl: 0}", envs / 256),
      absl::StrCat("budget.samples=", int64_t{envs} * kSteps * rounds)};
}

double MicrosecondsPerSample(const Cluster& cluster, const Words& settings) {
  const proto::Summary summary = cluster.AwaitEnd(cluster.Submit(kClusterConfig, settings));
  EXPECT_EQ(summary.state(), "succeeded") << summary.error();
  return 1e6 * summary.wall_seconds() / static_cast<double>(summary.samples());
}

TEST(Scale, TenTimesTheEnvironmentsCostUnderFifteenPercentMoreForEachSample) {
  const Cluster cluster;
  const auto worker = cluster.StartWorker(0, {"--threads", "2"});
  cluster.AwaitWorkers(1);
  std::map<int, std::vector<double>> times;
  std::vector<double> ratios(kRepeats);
  for (double& ratio : ratios) {
    for (const int envs : {256, 4096, 40'960})
      times[envs].push_back(MicrosecondsPerSample(cluster, SizedTo(envs, 3)));
    ratio = times[40'960].back() / times[4096].back();
  }
  costs.AddRow({"time per sample with 256, 4,096 and 40,960 environments, in runs of three updates",
                absl::StrFormat("%.1f, %.1f and %.1f µs", MedianOf(times[256]),
                                MedianOf(times[4096]), MedianOf(times[40'960]))});
  costs.AddRow({"time per sample at 40,960 environments, relative to 4,096", Spread(ratios)});
  EXPECT_LT(MedianOf(ratios), 1.15);
}

TEST(Scale, ARoundTripOfTwentyMillisecondsCostsUnderTenPercent) {
  const Cluster cluster;
  const auto time_with = [&cluster](std::chrono::milliseconds each_way) {
    const Proxy proxy(cluster.port(), each_way);
    cluster.AwaitWorkers(0);
    const auto worker = cluster.StartWorker(0, {"--threads", "2", "--learner", proxy.address()});
    cluster.AwaitWorkers(1);
    return MicrosecondsPerSample(cluster, {"budget.samples=262144"});
  };
  std::vector<double> ratios(kRepeats);
  for (double& ratio : ratios) ratio = time_with(std::chrono::milliseconds(10)) / time_with({});
  costs.AddRow(
      {"a run's time with a network round trip of 20 ms, relative to no delay", Spread(ratios)});
  EXPECT_LT(MedianOf(ratios), 1.1);
}

TEST(Scale, TheClusterRecipeMovesAThirdOfTheBytesOfWholeStates) {
  for (const int workers : {1, 4}) {
    const Cluster cluster;
    const Proxy proxy(cluster.port());
    std::vector<std::unique_ptr<Program>> fleet(workers);
    for (auto& worker : fleet) worker = cluster.StartWorker(0, {"--learner", proxy.address()});
    cluster.AwaitWorkers(workers);
    const proto::Summary summary =
        cluster.AwaitEnd(cluster.Submit(kClusterConfig, {"budget.samples=1e6"}));
    const double bytes =
        static_cast<double>(proxy.bytes()) / static_cast<double>(summary.samples());
    costs.AddRow({absl::StrCat("traffic per sample in both directions together, with ", workers,
                               workers == 1 ? " worker" : " workers"),
                  absl::StrFormat("%.0f bytes", bytes)});
    // That is what it took with whole states, sent both ways every 8 steps.
    EXPECT_LT(bytes, 1250.0 / 3);
  }
}

// Answers every assignment at once with one recorded result, on a connection of its own.
class StandIn {
 public:
  StandIn(const Cluster& cluster, const proto::UnitResult& recorded)
      : stub_(rpc::Connect({Address::Parse(cluster.address()).value()}, rpc::kMaxMessageBytes)),
        thread_([this, &recorded] { Replay(recorded); }) {}
  ~StandIn() { context_.TryCancel(); }

 private:
  void Replay(const proto::UnitResult& recorded) {
    const auto stream = stub_.Work(&context_);
    proto::WorkerMessage reply;
    reply.mutable_hello()->set_protocol(rpc::kProtocolVersion);
    reply.mutable_hello()->set_software_version(SoftwareVersion());
    reply.mutable_hello()->set_threads(1);
    reply.mutable_hello()->set_capacity(2);
    stream->Write(reply);
    proto::Completion& completion = *reply.mutable_completion();
    *completion.mutable_result() = recorded;
    // Claims a real unit's duration, or the stand-ins' turns at the cores would look like lateness.
    completion.set_busy_seconds(0.5);
    proto::WorkerMessage heartbeat;
    rpc::Joiner joiner;
    for (proto::LearnerMessage message; stream->Read(&message);) {
      if (!joiner.Join(message).value()) continue;
      heartbeat.mutable_heartbeat()->set_last_assignment(completion.assignment());
      if (message.has_heartbeat()) stream->Write(heartbeat);
      if (!message.has_assignment()) continue;
      completion.set_assignment(message.assignment().id());
      completion.mutable_result()->set_round(message.assignment().unit().round());
      completion.mutable_result()->set_shard(message.assignment().unit().shard());
      rpc::Splitter<proto::WorkerMessage> splitter(reply);
      while (const proto::WorkerMessage* next = splitter.Next()) stream->Write(*next);
    }
    static_cast<void>(stream->Finish());
  }

  proto::Fleet::Stub stub_;
  grpc::ClientContext context_;
  std::jthread thread_;
};

// Puts the learner on one core and this process, with its stand-ins, on the others. On shared cores
// they would evict its caches, which workers on machines of their own do not.
class SeparateCores {
 public:
  SeparateCores() {
    sched_getaffinity(0, sizeof(all_), &all_);
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &all_)) --last;
    cpu_set_t some{};
    CPU_SET(last, &some);
    Confine(some);
    cluster_ = std::make_unique<Cluster>();
    CPU_XOR(&some, &some, &all_);
    Confine(some);
  }
  ~SeparateCores() { Confine(all_); }

  Cluster& cluster() { return *cluster_; }

 private:
  static void Confine(const cpu_set_t& cores) {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
      sched_setaffinity(std::stoi(thread.path().filename()), sizeof(cores), &cores);
  }

  cpu_set_t all_{};
  std::unique_ptr<Cluster> cluster_;
};

// With no lag, the worker rests while the learners work.
TEST(Scale, TwoLearnersWithACoreEachAreNearlyTwiceAsFastAsOne) {
  SeparateCores separate;
  const Cluster& cluster = separate.cluster();
  const auto worker = cluster.StartWorker();
  const std::string id =
      cluster.Submit(kClusterConfig, {"network={actor: [512, 256, 128], critic: [512, 256, 128]}",
                                      "rollout={envs: 4096, steps: 24, lag: 0}",
                                      "ppo={epochs: 5, minibatches: 4}", "budget.samples=1e12"});
  const auto update_seconds = [&](int learners) {
    const auto learning_after_next = [&] {
      cluster.AwaitSamples(id, cluster.Status(id).samples() + 1);
      return cluster.Metric("landfall_run_learning_seconds_total");
    };
    double before = learning_after_next();
    while (cluster.Status(id).learners() != learners) before = learning_after_next();
    return learning_after_next() - before;
  };
  std::vector<double> ratios(kRepeats);
  for (double& ratio : ratios) {
    const double alone = update_seconds(1);
    const auto replica = cluster.StartReplica();
    ratio = alone / update_seconds(2);
  }
  costs.AddRow(
      {"speed-up of an update with two learners over one, each with a core", Spread(ratios)});
  EXPECT_GT(MedianOf(ratios), 1.7);
}

struct CpuSeconds {
  double learning = 0;
  double streams = 0;
};

// gRPC names its threads, in which results are parsed, checked and answered.
CpuSeconds CpuSecondsOf(Program& learner) {
  const auto read = [](const std::filesystem::path& folder, std::string_view name) {
    std::string line;
    std::getline(std::ifstream(folder / "stat"), line);
    if (line.find(name) == std::string::npos) return 0.0;
    const Words fields = absl::StrSplit(line.substr(line.rfind(')') + 2), ' ');
    return (std::stod(fields[11]) + std::stod(fields[12])) /
           static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  const std::filesystem::path process = absl::StrCat("/proc/", learner.process().pid());
  double learning = 0;
  for (const auto& thread : std::filesystem::directory_iterator(process / "task"))
    learning += read(thread, "(landfall");
  return {learning, read(process, "(") - learning};
}

TEST(Scale, TheLearnersCostPerSampleHardlyGrowsWithTheWorkers) {
  for (const int envs : {256, 4096, 40'960}) {
    const Words settings =
        SizedTo(envs, 1'000'000) + Words{"episode.length_s=3600", "terminations=null"};
    const auto task = TaskOf(kClusterConfig, settings);
    const proto::UnitResult recorded =
        rollout::TrainingRunner(task).Run(RandomActor(*task), {}).value();
    ASSERT_EQ(recorded.episodes_size(), 0) << "episodes would tie it to one shard and round";
    SeparateCores separate;
    Cluster& cluster = separate.cluster();
    const std::string id = cluster.Submit(kClusterConfig, settings);
    const auto after_updates = [&cluster](int count) {
      const double target = cluster.Metric("landfall_run_updates_total") + count;
      while (!(cluster.Metric("landfall_run_updates_total") >= target))
        absl::SleepFor(absl::Milliseconds(100));
      return std::pair(cluster.Metric("landfall_run_updates_total"),
                       CpuSecondsOf(cluster.learner()));
    };
    std::map<int, double> totals;
    std::deque<StandIn> fleet;
    for (const int workers : {1, 16, 256}) {
      while (std::ssize(fleet) < workers) fleet.emplace_back(cluster, recorded);
      cluster.AwaitWorkers(workers);
      cluster.AwaitSamples(id, 1);
      const auto [first, before] = after_updates(1);
      const auto [last, after] = after_updates(std::max(2, 40'960 / envs));
      const double millions = (last - first) * envs * kSteps / 1e6;
      const double learning = (after.learning - before.learning) / millions;
      const double streams = (after.streams - before.streams) / millions;
      learner_costs.AddRow(
          {absl::StrCat(envs), absl::StrCat(workers), absl::StrFormat("%.1f", learning),
           absl::StrFormat("%.0f", streams * kShardEnvs * kSteps),
           absl::StrFormat("%.0f", MemoryBytes(cluster.learner(), "VmRSS") / 1e6)});
      totals[workers] = learning + streams;
    }
    // A fleet of 256 is for runs that have a shard for each.
    if (envs / kShardEnvs >= 256) {
      EXPECT_LT(totals[256] / totals[1], 1.1);
    }
  }
}

TEST(Scale, AFurtherEnvironmentCostsAWorkerUnderSixteenKilobytes) {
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
  costs.AddRow({"a worker's peak memory for each further environment",
                absl::StrFormat("%.1f KB", (large_worker - small_worker) / 4096 / 1e3)});
  costs.AddRow({"the learner's peak memory for each further environment",
                absl::StrFormat("%.1f KB", (large_learner - small_learner) / 4096 / 1e3)});
  EXPECT_LT((large_worker - small_worker) / 4096, 16'000);
}

}  // namespace
}  // namespace landfall
