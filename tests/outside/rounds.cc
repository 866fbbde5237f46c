// landfall-rounds RUN ROUNDS FOLDER
// Runs a worker's first rounds of every shard, with the run's last policy at its stage. It writes
// the observations, the actions, their means and the rewards into FOLDER, as float32 [rounds, envs,
// steps, ...]. The means are right only for a policy without a GRU. It prints the processor's time
// per sample as JSON, without that of the inference.
#include <ctime>
#include <iostream>

#include "absl/log/check.h"
#include "common/base/files.h"
#include "common/base/packed.h"
#include "common/store/run_folder.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

int main(int /*argc*/, char** argv) {
  using namespace landfall;  // NOLINT(google-build-using-namespace)
  const store::RunFolder run(argv[1]);
  const int rounds = std::stoi(argv[2]);
  const std::filesystem::path folder = argv[3];
  const auto task = TaskOf(run.experiment_file());
  const rollout::Plan plan(task->experiment());
  const rollout::Actor actor =
      rollout::Actor::Create(*task, *run.ReadCheckpoint()->versions().rbegin()).value();
  rollout::TrainingRunner runner(task);
  const int lanes = runner.environment().lanes();
  std::vector<float> scratch(actor.network().ScratchSize(lanes));
  std::vector<float> memories(static_cast<size_t>(lanes) * actor.network().memory_size());

  std::vector<std::vector<std::byte>> states(plan.shards());
  std::clock_t ticks = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int shard = 0; shard < plan.shards(); ++shard) {
      proto::Unit unit;
      unit.set_round(round);
      unit.set_shard(shard);
      ticks -= std::clock();
      const proto::Trajectory trajectory =
          std::move(*runner.Run(actor, unit, false, states[shard])->mutable_trajectory());
      ticks += std::clock();
      states[shard].assign(runner.whole_states().begin(), runner.whole_states().end());
      const auto observations = Unpacked<float>(trajectory.observations());
      const size_t samples = static_cast<size_t>(plan.EnvCount(shard)) * plan.steps;
      std::vector<float> means(samples * task->action_size());
      ticks += std::clock();
      for (size_t row = 0; row < samples; row += lanes) {
        actor.network().Forward(std::span(observations).subspan(row * task->observation_size()),
                                static_cast<int>(std::min<size_t>(lanes, samples - row)),
                                task->observation_size(), scratch,
                                std::span(means).subspan(row * task->action_size()), memories);
      }
      ticks -= std::clock();
      CHECK_OK(AppendToFile(folder / "means", Packed(means)));
      CHECK_OK(AppendToFile(folder / "observations", trajectory.observations()));
      CHECK_OK(AppendToFile(folder / "actions", trajectory.actions()));
      CHECK_OK(AppendToFile(folder / "rewards", trajectory.rewards()));
    }
  }
  const double microseconds = static_cast<double>(ticks) * 1e6 / CLOCKS_PER_SEC;
  std::cout << R"({"us_per_sample": )"
            << microseconds / static_cast<double>(rounds * plan.batch_samples()) << R"(, "envs": )"
            << plan.envs << R"(, "steps": )" << plan.steps << "}\n";
}
