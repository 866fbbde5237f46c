// Shortcuts through learner/ppo for its tests.
#pragma once

#include <utility>

#include "learner/ppo/ppo.h"
#include "learner/ppo/trained_network.h"

namespace landfall::ppo {

// One update of a batch that is a single partition.
inline UpdateStats Update(const Shapes& shapes, const Options& options, const Executor& executor,
                          const Batch& batch, int64_t number, State& state) {
  const auto fill = [&batch](int /*partition*/, Batch& own) { own = batch; };
  return Updater(shapes, executor).Update(options, {}, fill, number, state);
}

// Both networks' outputs for a batch of raw observations.
inline Outputs OutputsOf(const Shapes& shapes, const Executor& executor, const State& state,
                         Batch batch) {
  state.normalizer.Apply(batch.observations, shapes.input_clip);
  Partition partition{std::move(batch)};
  for (const Role role : {Role::kActor, Role::kCritic}) {
    TrainedNetwork network(role, shapes, executor);
    network.Load(state, nullptr);
    network.backend().Evaluate(std::span(&partition, 1));
  }
  return partition.targets.proximal;
}

}  // namespace landfall::ppo
