#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "policy/network/network.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// The states of several environments with one Environment to step them, and the buffers to run a
// network on all of them at once. Resize is the only call that allocates.
class EnvironmentBatch {
 public:
  explicit EnvironmentBatch(std::shared_ptr<const task::Task> task,
                            sim::EngineKind engine = sim::EngineKind::kMujoco, int lanes = 1)
      : environment_(std::move(task), engine, lanes) {}

  task::Environment& environment() { return environment_; }
  [[nodiscard]] const task::Task& task() const { return environment_.task(); }

  // Without a network, the caller brings the actions, and must not use Infer, Act or ActionOf.
  void Resize(int count) {
    states_.resize(count * environment_.state_bytes());
    begun_.reserve(environment_.lanes());
  }

  void Resize(int count, const policy::Network& network) {
    Resize(count);
    observations_.resize(static_cast<size_t>(count) * network.input_size());
    actions_.resize(static_cast<size_t>(count) * network.output_size());
    memories_.resize(static_cast<size_t>(count) * network.memory_size());
    scratch_.resize(network.ScratchSize(count));
  }

  std::vector<std::byte>& states() { return states_; }

  sim::State StateOf(int env) {
    return std::span(states_).subspan(env * environment_.state_bytes(), environment_.state_bytes());
  }

  // Computes the mean actions of the environments from `first` up to `end` from their observations,
  // and updates their recurrent states.
  void Infer(const policy::Network& network, int first, int end) {
    const ptrdiff_t width = network.input_size();
    const ptrdiff_t remembered = network.memory_size();
    const auto memory_of = [&](int row) {
      return environment_.NetworkMemory(StateOf(first + row)).begin();
    };
    const int rows = end - first;
    for (int row = 0; row < rows; ++row) {
      std::copy_n(memory_of(row), remembered, memories_.begin() + row * remembered);
      std::copy_n(environment_.Observation(StateOf(first + row)).begin(), width,
                  &observations_[row * width]);
    }
    network.Forward(observations_, rows, network.input_size(), scratch_,
                    std::span(actions_).subspan(static_cast<size_t>(first) * network.output_size()),
                    memories_);
    for (int row = 0; row < rows; ++row)
      std::copy_n(memories_.begin() + row * remembered, remembered, memory_of(row));
  }

  [[nodiscard]] int LaneOf(int env) const { return env % environment_.lanes(); }

  // Steps the environments from `first` up to `end`, as many at a time as there are lanes.
  // `begin(env)` returns an environment's targets, or an empty span to skip it. `finish(env,
  // result)` is called while the simulator's readings are that environment's, and may reset it.
  template <typename Begin, typename Finish>
  void Step(int first, int end, const Begin& begin, const Finish& finish,
            sim::TargetSource source = sim::TargetSource::kController) {
    for (; first < end; first += environment_.lanes()) {
      begun_.clear();
      for (int env = first; env < std::min(end, first + environment_.lanes()); ++env) {
        const std::span<const float> targets = begin(env);
        if (targets.empty()) continue;
        environment_.Begin(StateOf(env), targets, LaneOf(env), source);
        begun_.push_back(env);
      }
      environment_.Advance();
      for (const int env : begun_) finish(env, environment_.Finish(LaneOf(env)));
    }
  }

  // The controller's targets for an environment's action.
  std::span<const float> Act(int env) {
    return environment_.Act(StateOf(env), ActionOf(env), LaneOf(env));
  }

  std::span<float> ActionOf(int env) {
    const size_t width = task().action_size();
    return std::span(actions_).subspan(env * width, width);
  }

 private:
  task::Environment environment_;
  std::vector<std::byte> states_;
  std::vector<float> observations_;
  std::vector<float> actions_;
  std::vector<float> memories_;
  std::vector<float> scratch_;
  std::vector<int> begun_;
};

}  // namespace landfall::rollout
