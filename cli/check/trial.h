#pragma once

#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// One episode whose actions are Gaussian noise with the standard deviation `deviation`.
class Trial {
 public:
  Trial(task::Environment& environment, const proto::Conditions& conditions, int seed,
        double deviation)
      : environment_(environment),
        state_(environment.state_bytes()),
        action_(environment.task().action_size()),
        random_(seed),
        deviation_(deviation) {
    environment.Reset(state_,
                      {.random = random_.Fork(0), .step_limit = environment.task().episode_steps},
                      conditions);
  }

  StepOutcome Step() {
    for (float& value : action_) value = static_cast<float>(deviation_ * random_.Normal());
    last_ = environment_.Step(state_, action_);
    return last_.outcome;
  }

  // Returns the actor's observation, the joints' positions and the base's position. Call it just
  // after a step.
  std::vector<double> Trace() {
    const sim::Readings& robot = environment_.simulator().readings();
    const std::span<const float> seen =
        environment_.Observation(state_).first(environment_.task().actor.size);
    std::vector<double> trace(seen.begin(), seen.end());
    trace.insert(trace.end(), robot.joint_position.begin(), robot.joint_position.end());
    trace.insert(trace.end(), robot.base_position.begin(), robot.base_position.end());
    return trace;
  }

  sim::MutablePhysics physics() { return environment_.simulator().physics(); }

  // Names the cause of a divergence. Call it just after the step that diverged.
  [[nodiscard]] std::string Cause() const { return task::CauseOf(environment_.task(), last_); }

  proto::EpisodeRecord Record() {
    proto::EpisodeRecord record;
    environment_.Record(state_, record);
    return record;
  }

  // Steps the episode until it ends, the deadline passes, or `steps` have been taken.
  StepOutcome Run(int steps, absl::Time deadline) {
    StepOutcome outcome = Step();
    while (outcome == StepOutcome::kContinued && --steps > 0 && absl::Now() < deadline)
      outcome = Step();
    return outcome;
  }

 private:
  task::Environment& environment_;
  std::vector<std::byte> state_;
  std::vector<float> action_;
  Random random_;
  double deviation_;
  task::StepResult last_;
};

}  // namespace landfall::rollout
