#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "task/environment/environment.h"
#include "tests/support/fixtures.h"

namespace landfall {

// One environment of a task, in which every action has the same value. Tests read the task's state
// through the actor's observation.
class Playout {
 public:
  explicit Playout(std::shared_ptr<const task::Task> task,
                   sim::EngineKind engine = sim::EngineKind::kMujoco)
      : environment_(std::move(task), engine), state_(environment_.state_bytes()) {
    Reset(1);
  }

  // Starts an episode as training does, or with the `conditions`.
  void Reset(uint64_t seed) { Reset(seed, environment_.task().Stage(0)); }
  void Reset(uint64_t seed, const proto::Conditions& conditions) {
    environment_.Reset(state_,
                       {.random = Random(seed), .step_limit = environment_.task().episode_steps},
                       conditions);
  }

  task::StepResult Step(float action = 0) {
    return environment_.Step(state_, std::vector<float>(environment_.task().action_size(), action));
  }

  // Runs to the end, and returns the episode's record.
  proto::EpisodeRecord Finish(float action = 0) {
    while (Step(action).outcome == StepOutcome::kContinued) {
    }
    proto::EpisodeRecord record;
    environment_.Record(state_, record);
    return record;
  }

  std::vector<float> Observation() {
    const std::span<const float> values = environment_.Observation(state_);
    return {values.begin(), values.end()};
  }
  task::Environment& environment() { return environment_; }

 private:
  task::Environment environment_;
  std::vector<std::byte> state_;
};

// The override that makes the actor observe nothing but an expression.
inline std::string ActorSees(const std::string& expression) {
  return "observations.actor={joint_pos: null, seen: {type: expression, value: \"" + expression +
         "\"}}";
}

}  // namespace landfall
