#include "cli/check/speed.h"

#include <vector>

#include "absl/time/clock.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

double SamplesPerSecond(const std::shared_ptr<const task::Task>& task) {
  task::Environment environment(task, task->engine, sim::FastestLaneCount(task->engine));
  std::vector<std::vector<std::byte>> states(environment.lanes(),
                                             std::vector<std::byte>(environment.state_bytes()));
  const proto::Conditions conditions = task->Stage(0);
  Random random(0);
  const auto reset = [&](int lane) {
    environment.Reset(states[lane],
                      {.random = Random(random.Bits()), .step_limit = task->episode_steps},
                      conditions, lane);
  };
  for (int lane = 0; lane < environment.lanes(); ++lane) reset(lane);

  const auto deviation = static_cast<float>(task->experiment().network().initial_std());
  std::vector<float> action(task->action_size());
  const absl::Time start = absl::Now();
  int samples = 0;
  for (; samples == 0 || absl::Now() - start < absl::Milliseconds(250);
       samples += environment.lanes()) {
    for (int lane = 0; lane < environment.lanes(); ++lane) {
      random.FillNormal(action);
      for (float& value : action) value *= deviation;
      environment.Begin(states[lane], environment.Act(states[lane], action, lane), lane);
    }
    environment.Advance();
    for (int lane = 0; lane < environment.lanes(); ++lane) {
      if (environment.Finish(lane).outcome != StepOutcome::kContinued) reset(lane);
    }
  }
  return samples / absl::ToDoubleSeconds(absl::Now() - start);
}

}  // namespace landfall::rollout
