// Usage: landfall-bench RUN
//
// Times, on one thread, the round that would follow RUN's last checkpoint: as a worker runs it, as
// bare mj_step calls through the same states and controls, and its inference alone. Then
// its update: on one thread, with LibTorch's autograd, and on two threads.
#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/base/packed.h"
#include "common/base/thread_pool.h"
#include "common/store/run_folder.h"
#include "learner/training/agent.h"
#include "task/rollout/load.h"
#include "task/rollout/training_runner.h"
#include "tests/bench/recording.h"

namespace landfall {
namespace {

constexpr int kRepeats = 7;

void Measure(const store::RunFolder& folder) {
  const auto task = rollout::LoadTask(folder.experiment_file()).value();
  const proto::Checkpoint checkpoint = folder.ReadCheckpoint().value();
  const rollout::Actor actor = rollout::Actor::Create(*task, checkpoint.versions(0)).value();
  const rollout::Plan plan(task->experiment());
  rollout::TrainingRunner runner(task);

  std::vector<std::string> units;
  std::vector<Recording> recordings;
  std::vector<proto::UnitResult> results;
  for (int shard = 0; shard < plan.shards(); ++shard) {
    proto::Unit unit;
    unit.set_round(checkpoint.totals().updates());
    unit.set_shard(shard);
    unit.set_states(checkpoint.shard_states(shard));
    units.push_back(unit.SerializeAsString());
    recordings.emplace_back(task, actor, unit);
    results.push_back(runner.Run(actor, unit).value());
  }
  const auto observations = Unpacked<float>(results.front().trajectory().observations());
  const int rows = plan.EnvCount(0);
  std::vector<float> scratch(actor.network().ScratchSize(rows));
  std::vector<float> actions(static_cast<size_t>(rows) * task->action_size());
  learner::Agent agent(rollout::TaskSpec::Of(task));
  ThreadPool helper(1);
  const auto time_update = [&](const ppo::Executor& executor) {
    CHECK_OK(agent.Load(checkpoint.learner()));
    std::vector<proto::UnitResult> round = results;
    const absl::Time start = absl::Now();
    CHECK_OK(agent.Learn(round, checkpoint.totals().updates(), executor).status());
    return absl::ToDoubleMicroseconds(absl::Now() - start);
  };

  std::vector<double> worker(kRepeats);
  std::vector<double> bare(kRepeats);
  std::vector<double> inference(kRepeats);
  std::vector<double> update(kRepeats);
  std::vector<double> autograd(kRepeats);
  std::vector<double> two_threads(kRepeats);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    // Shard by shard in turn, so that a change in the machine's speed meets both alike.
    for (int shard = 0; shard < plan.shards(); ++shard) {
      worker[repeat] += CpuMicroseconds([&] {
        proto::Unit unit;
        CHECK(unit.ParseFromString(units[shard]));
        CHECK(!runner.Run(actor, unit).value().SerializeAsString().empty());
      });
      bare[repeat] += CpuMicroseconds([&] { recordings[shard].ReplayInMujoco(); });
    }
    inference[repeat] = CpuMicroseconds([&] {
      for (int64_t done = 0; done < plan.batch_samples(); done += rows) {
        actor.network().Forward(observations, rows, task->observation_size(), scratch, actions);
      }
    });
    update[repeat] = time_update({});
    autograd[repeat] = time_update({ppo::Device::kReference});
    two_threads[repeat] =
        time_update({.parallel_for = std::bind_front(&ThreadPool::ParallelFor, &helper)});
  }
  const auto samples = static_cast<double>(plan.batch_samples());
  std::cout
      << absl::StrFormat(
             R"({"mujoco_version": "%s", "bare_step_us_per_sample": %g, "worker_us_per_sample": %g, )"
             R"("inference_us_per_sample": %g, "update_us_per_sample": %g, )"
             R"("autograd_us_per_sample": %g, "two_thread_update_us_per_sample": %g})",
             mj_versionString(), MedianOf(bare) / samples, MedianOf(worker) / samples,
             MedianOf(inference) / samples, MedianOf(update) / samples,
             MedianOf(autograd) / samples, MedianOf(two_threads) / samples)
      << "\n";
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) {
  QCHECK_EQ(argc, 2) << "usage: landfall-bench RUN";
  landfall::Measure(landfall::store::RunFolder(argv[1]));
}
