// Usage: landfall-bench-lanes RUN STATES [KEY=VALUE...]
//
// Takes the policy and the environments of RUN's last checkpoint, with the overrides. It times the
// next round on one thread: its physics steps in mj_step and in lanes, and the whole of a worker's
// work. Then it compares the two engines' steps from that many further STATES, which may be 0. It
// leaves the round's steps in steps.f64 in the run's folder, for the peers.
#include <fstream>
#include <iostream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "common/base/median.h"
#include "common/store/run_folder.h"
#include "task/rollout/load.h"
#include "tests/bench/recording.h"
#include "tests/models/lanes_comparison.h"

namespace landfall {
namespace {

constexpr int kRepeats = 9;

void Measure(const store::RunFolder& folder, int states,
             const std::vector<std::string>& overrides) {
  const auto task = rollout::LoadTask(folder.experiment_file(), overrides).value();
  QCHECK(task->engine == sim::EngineKind::kLanes) << task->engine_reason;
  const proto::Checkpoint checkpoint = folder.ReadCheckpoint().value();
  const rollout::Actor actor = rollout::Actor::Create(*task, checkpoint.versions(0)).value();
  const rollout::Plan plan(task->experiment());
  rollout::TrainingRunner runner(task);
  std::vector<std::pair<proto::Unit, std::vector<std::byte>>> units;
  std::vector<Recording> recordings;
  std::ofstream steps_file(folder.experiment_file().replace_filename("steps.f64"),
                           std::ios::binary);
  for (int shard = 0; shard < plan.shards(); ++shard) {
    proto::Unit unit;
    unit.set_round(checkpoint.totals().updates());
    unit.set_shard(shard);
    unit.set_states(checkpoint.shard_states(shard));
    units.emplace_back(unit, WholeStatesOf(runner.environment(), unit));
    recordings.emplace_back(task, actor, unit).Write(steps_file);
  }

  sim::StateLayout layout;
  const sim::SimulationSlots slots(task->world, layout);
  sim::LanesEngine engine(task->world, slots, sim::FastestLaneCount(task->engine));
  std::vector<double> bare(kRepeats);
  std::vector<double> lanes(kRepeats);
  std::vector<double> worker(kRepeats);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (Recording& recording : recordings)
      bare[repeat] += CpuMicroseconds([&] { recording.ReplayInMujoco(); });
    for (const Recording& recording : recordings)
      lanes[repeat] += recording.ReplayInLanes(engine, slots, layout);
    worker[repeat] = CpuMicroseconds([&] {
      for (const auto& [unit, kept] : units) {
        CHECK(!runner.Run(actor, unit, false, kept).value().SerializeAsString().empty());
      }
    });
  }
  const auto samples = static_cast<double>(plan.batch_samples());
  const double steps = samples * task->world.substeps;
  std::cout << absl::StrFormat(R"({"mj_step_us": %g, "lanes_step_us": %g, "step_speedup": %g, )"
                               R"("worker_us_per_sample": %g, "worker_speedup": %g)",
                               MedianOf(bare) / steps, MedianOf(lanes) / steps,
                               MedianOf(bare) / MedianOf(lanes), MedianOf(worker) / samples,
                               MedianOf(bare) / MedianOf(worker));
  if (states > 0) {
    const StepErrors errors =
        CompareSteps(task, {.states = states, .actor = &actor, .episode_steps = 250});
    std::cout << absl::StrFormat(
        R"(, "states": %d, "median_error": %g, "outliers": %d, "sensitive_outliers": %d)",
        errors.errors.size(), errors.Quantile(0.5), errors.outliers(), errors.sensitive);
  }
  std::cout << "}\n";
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) {
  int states = 0;
  QCHECK(argc >= 3 && absl::SimpleAtoi(argv[2], &states))
      << "usage: landfall-bench-lanes RUN STATES [KEY=VALUE...]";
  landfall::Measure(landfall::store::RunFolder(argv[1]), states, {argv + 3, argv + argc});
}
