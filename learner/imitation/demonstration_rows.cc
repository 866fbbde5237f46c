#include "learner/imitation/demonstration_rows.h"

#include <algorithm>

namespace landfall::learner {
namespace {

// A sequence's memory is of at most this many earlier steps, so that a long log costs no more.
constexpr int kMostRememberedSteps = 500;

std::vector<float> MemoryBefore(const task::Demonstrations& demonstrations,
                                const policy::Network& actor, int row) {
  const int start = *std::prev(std::ranges::upper_bound(demonstrations.starts, row));
  const size_t inputs = actor.input_size();
  std::vector<float> memory(actor.memory_size());
  std::vector<float> scratch(actor.ScratchSize(1));
  std::vector<float> action(actor.output_size());
  for (int step = std::max(start, row - kMostRememberedSteps); step < row; ++step)
    actor.Forward(std::span(demonstrations.observations).subspan(step * inputs, inputs), 1,
                  actor.input_size(), scratch, action, memory);
  return memory;
}

}  // namespace

void AddDemonstrations(const task::Demonstrations& demonstrations, const ppo::Shapes& shapes,
                       const policy::Network* actor, int64_t rows, Random random,
                       ppo::Batch& batch) {
  const size_t actions = shapes.actions();
  const size_t inputs = shapes.actor_inputs;
  const auto count = static_cast<int>(demonstrations.weights.size());
  const int length = actor != nullptr ? batch.steps : 1;
  for (int64_t added = 0; added < rows && count > 0; added += length) {
    auto row = static_cast<int>(random.Below(count));
    if (actor != nullptr)
      std::ranges::copy(MemoryBefore(demonstrations, *actor, row),
                        std::back_inserter(batch.memories));
    // A sequence runs on into the next episode, as an environment's does.
    for (int step = 0; step < length; ++step) {
      std::copy_n(&demonstrations.observations[row * inputs], inputs,
                  std::back_inserter(batch.observations));
      batch.observations.resize(batch.observations.size() + shapes.observations - inputs);
      std::copy_n(&demonstrations.actions[row * actions], actions,
                  std::back_inserter(batch.actions));
      batch.shown_weights.push_back(demonstrations.weights[row]);
      row = (row + 1) % count;
      batch.shown_outcomes.push_back(std::ranges::binary_search(demonstrations.starts, row)
                                         ? StepOutcome::kTimedOut
                                         : StepOutcome::kContinued);
    }
  }
}

}  // namespace landfall::learner
