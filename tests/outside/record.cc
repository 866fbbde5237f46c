// landfall-record RUN [EXPERIMENT [KEY=VALUE]...]
// Prints 1,000 steps of a worker with the run's policy: a line each of the step's number in its
// episode, its inputs and its targets. Given an experiment, it first makes RUN with random weights.
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/store/run_folder.h"
#include "task/rollout/evaluation_runner.h"
#include "tests/support/fixtures.h"

int main(int argc, char** argv) {
  using namespace landfall;  // NOLINT(google-build-using-namespace)
  if (argc > 2) WriteRandomRun(*TaskOf(argv[2], Words(argv + 3, argv + argc)), argv[1]);
  const store::RunFolder run(argv[1]);
  const auto task = TaskOf(run.experiment_file());
  auto version = *run.ReadCheckpoint()->versions().rbegin();
  // An export plays its clip from the beginning, as an evaluation does.
  version.mutable_conditions()->clear_motion_starts();
  const rollout::Actor actor = rollout::Actor::Create(*task, version).value();

  const auto text = [](std::span<const float> values) {
    return absl::StrJoin(values, " ", [](std::string* out, float value) {
      absl::StrAppendFormat(out, "%.9g", value);
    });
  };
  int left = 1000;
  int step = 0;
  std::string inputs;
  rollout::EvaluationRunner runner(task);
  runner.set_watcher([&](task::Environment& environment, sim::State /*state*/) {
    if (step++ > 0 && left-- > 0)
      std::cout << step - 2 << " " << inputs << " " << text(environment.targets()) << "\n";
    inputs = text(environment.inputs());
  });
  proto::EvaluationUnit unit;
  unit.set_episodes(1);
  for (; left > 0; step = 0, unit.set_first_episode(unit.first_episode() + 1)) {
    if (!runner.Run(actor, unit).ok()) return 1;
  }
}
