// Usage: landfall-bench RUN [REPEATS]
//
// Times, on one thread, the round that would follow RUN's last checkpoint: as a worker runs it, as
// bare mj_step calls through the same states and controls, and its inference alone. Then
// its update: on one thread, there in float32 too, with LibTorch's autograd, and on two threads.
// The serial share is the part of the update on one thread that lies outside its parallel loops.
#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/base/packed.h"
#include "common/base/thread_pool.h"
#include "common/store/run_folder.h"
#include "learner/training/agent.h"
#include "policy/file/policy_file.h"
#include "task/rollout/load.h"
#include "task/rollout/training_runner.h"
#include "tests/bench/recording.h"

namespace landfall {
namespace {

// Returns the update's figures, as members of a JSON object.
std::string UpdateFields(const rollout::TaskSpec& task_spec, const proto::Checkpoint& checkpoint,
                         std::span<const learner::SharedTrajectory> shards, int repeats) {
  const ppo::Precision precision =
      checkpoint.precision() == "bfloat16" ? ppo::Precision::kBfloat16 : ppo::Precision::kFloat32;
  ThreadPool helper(1);
  absl::Duration in_loops;
  const auto timed_loop = [&in_loops](int count, const std::function<void(int)>& body) {
    const absl::Time start = absl::Now();
    for (int index = 0; index < count; ++index) body(index);
    if (count > 1) in_loops += absl::Now() - start;
  };
  learner::Agent alone(task_spec, {ppo::Device::kCpu, precision, timed_loop});
  learner::Agent in_float32(task_spec);
  learner::Agent with_autograd(task_spec, {ppo::Device::kReference});
  learner::Agent helped(task_spec, {ppo::Device::kCpu, precision,
                                    std::bind_front(&ThreadPool::ParallelFor, &helper)});
  const auto time_update = [&](learner::Agent& agent) {
    CHECK_OK(agent.Load(checkpoint.learner()));
    const absl::Time start = absl::Now();
    CHECK_OK(agent.Learn(shards, checkpoint.totals().updates()).status());
    return absl::ToDoubleMicroseconds(absl::Now() - start);
  };

  std::vector<double> update(repeats);
  std::vector<double> serial_share(repeats);
  std::vector<double> float32(repeats);
  std::vector<double> autograd(repeats);
  std::vector<double> two_threads(repeats);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    in_loops = absl::ZeroDuration();
    update[repeat] = time_update(alone);
    const double publishing = CpuMicroseconds([&] {
      CHECK(!alone.WeightsSha256().empty() && !policy::EncodePolicy(alone.CurrentPolicy()).empty());
    });
    serial_share[repeat] = 1 - absl::ToDoubleMicroseconds(in_loops) / (update[repeat] + publishing);
    float32[repeat] = time_update(in_float32);
    autograd[repeat] = time_update(with_autograd);
    two_threads[repeat] = time_update(helped);
  }
  const auto samples = static_cast<double>(rollout::Plan(task_spec.experiment()).batch_samples());
  return absl::StrFormat(
      R"("update_us_per_sample": %g, "float32_update_us_per_sample": %g, "serial_share": %g, )"
      R"("autograd_us_per_sample": %g, "two_thread_update_us_per_sample": %g)",
      MedianOf(update) / samples, MedianOf(float32) / samples, MedianOf(serial_share),
      MedianOf(autograd) / samples, MedianOf(two_threads) / samples);
}

void Measure(const store::RunFolder& folder, int repeats) {
  const auto task = rollout::LoadTask(folder.experiment_file()).value();
  const proto::Checkpoint checkpoint = folder.ReadCheckpoint().value();
  const rollout::Actor actor = rollout::Actor::Create(*task, checkpoint.versions(0)).value();
  const rollout::Plan plan(task->experiment());
  rollout::TrainingRunner runner(task);

  std::vector<proto::Unit> units;
  std::vector<std::vector<std::byte>> kept;
  std::vector<Recording> recordings;
  std::vector<learner::SharedTrajectory> shards;
  for (int shard = 0; shard < plan.shards(); ++shard) {
    proto::Unit unit;
    unit.set_round(checkpoint.totals().updates());
    unit.set_shard(shard);
    unit.set_states(checkpoint.shard_states(shard));
    kept.push_back(WholeStatesOf(runner.environment(), unit));
    recordings.emplace_back(task, actor, unit);
    units.push_back(unit);
    shards.push_back(
        std::make_shared<proto::Trajectory>(runner.Run(actor, unit).value().trajectory()));
  }
  const auto observations = Unpacked<float>(shards.front()->observations());
  const int rows = plan.EnvCount(0);
  std::vector<float> scratch(actor.network().ScratchSize(rows));
  std::vector<float> actions(static_cast<size_t>(rows) * task->action_size());

  std::vector<double> worker(repeats);
  std::vector<double> bare(repeats);
  std::vector<double> inference(repeats);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    // Shard by shard in turn, so that a change in the machine's speed meets both alike.
    for (int shard = 0; shard < plan.shards(); ++shard) {
      worker[repeat] += CpuMicroseconds([&] {
        CHECK(!runner.Run(actor, units[shard], false, kept[shard])
                   .value()
                   .SerializeAsString()
                   .empty());
      });
      bare[repeat] += CpuMicroseconds([&] { recordings[shard].ReplayInMujoco(); });
    }
    inference[repeat] = CpuMicroseconds([&] {
      for (int64_t done = 0; done < plan.batch_samples(); done += rows) {
        actor.network().Forward(observations, rows, task->observation_size(), scratch, actions);
      }
    });
  }
  const auto samples = static_cast<double>(plan.batch_samples());
  std::cout
      << absl::StrFormat(
             R"({"mujoco_version": "%s", "bare_step_us_per_sample": %g, "worker_us_per_sample": %g, )"
             R"("inference_us_per_sample": %g, %s})",
             mj_versionString(), MedianOf(bare) / samples, MedianOf(worker) / samples,
             MedianOf(inference) / samples,
             UpdateFields(rollout::TaskSpec::Of(task), checkpoint, shards, repeats))
      << "\n";
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) {
  int repeats = 7;
  QCHECK(argc == 2 || (argc == 3 && absl::SimpleAtoi(argv[2], &repeats) && repeats > 0))
      << "usage: landfall-bench RUN [REPEATS]";
  landfall::Measure(landfall::store::RunFolder(argv[1]), repeats);
}
