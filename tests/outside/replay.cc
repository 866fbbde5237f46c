// Usage: landfall-replay EXPERIMENT [KEY=VALUE]...
//
// Prints seeded episodes under random actions as lines of JSON, for another simulator to follow.
#include <iostream>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "task/environment/environment.h"
#include "task/rollout/load.h"

namespace landfall {
namespace {

template <typename Values>
std::string List(const Values& values) {
  return absl::StrJoin(values, ",", [](std::string* out, double value) {
    absl::StrAppendFormat(out, "%.17g", value);
  });
}

void PrintEpisode(task::Environment& environment, int seed) {
  constexpr int kSteps = 60;
  std::vector<std::byte> state(environment.state_bytes());
  Random random(seed);
  environment.Reset(state, {.random = random.Fork(0), .step_limit = kSteps},
                    environment.task().Stage(0));
  const sim::MutablePhysics physics = environment.simulator().physics();
  std::cout << absl::StreamFormat(R"({"qpos": [%s], "qvel": [%s], "observation": [%s]})",
                                  List(std::span(physics.data.qpos, physics.model.nq)),
                                  List(std::span(physics.data.qvel, physics.model.nv)),
                                  List(environment.Observation(state)))
            << "\n";
  std::vector<float> action(environment.task().action_size());
  for (task::StepResult result; result.outcome == StepOutcome::kContinued;) {
    // In 64ths, so that scaling them rounds the same in single and in double precision.
    for (float& value : action) value = static_cast<float>(random.Below(129)) / 64 - 1;
    result = environment.Step(state, action);
    std::cout << absl::StreamFormat(
                     R"({"action": [%s], "observation": [%s], "reward": %.9g, "terminated": %v})",
                     List(action), List(environment.Observation(state)), result.reward,
                     result.outcome == StepOutcome::kTerminated)
              << "\n";
  }
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) {
  QCHECK_GE(argc, 2) << "usage: landfall-replay EXPERIMENT [KEY=VALUE]...";
  landfall::task::Environment environment(
      landfall::rollout::LoadTask(argv[1], std::vector<std::string>(argv + 2, argv + argc))
          .value());
  for (int seed = 0; seed < 20; ++seed) landfall::PrintEpisode(environment, seed);
}
