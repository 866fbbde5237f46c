#pragma once

#include <vector>

#include "common/base/step_outcome.h"

namespace landfall::ppo {

// One round of some environments. Sample n * steps + t is step t of environment n. The arrays are
// those of proto::Trajectory.
struct Batch {
  int steps = 0;
  // In `observations` and `actions`, rows of demonstrations may follow the samples. For a
  // recurrent actor they are sequences of `steps` rows, with their own `memories`.
  std::vector<float> observations;
  std::vector<float> actions;
  std::vector<float> log_probabilities;
  std::vector<float> rewards;
  std::vector<StepOutcome> outcomes;
  std::vector<float> last_observations;
  std::vector<float> final_observations;
  std::vector<float> memories;
  // A teacher's actions for each sample, each followed by its latent if the actor estimates one. If
  // there are any, the actor imitates them and ignores rewards.
  std::vector<float> labels;
  // For each row of a demonstration: its weight, and whether its episode goes on after it.
  std::vector<float> shown_weights;
  std::vector<StepOutcome> shown_outcomes;
};

}  // namespace landfall::ppo
