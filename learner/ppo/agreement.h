// Checks that two devices, or two machines, compute the same update.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "learner/ppo/ppo.h"

namespace landfall::ppo {

// Noise in the shape of a batch, with some episodes that end.
Batch RandomBatch(const Shapes& shapes, int envs, int steps, uint64_t seed);

// Small networks of each kind, by name: "MLP", "GRU" and "convolution".
std::vector<std::pair<std::string, Shapes>> SampleNetworks();

// The state after two small steps on a random batch. Its first moments are a mean of their
// gradients. Two steps show whether a CUDA graph reads new inputs when it is replayed.
// Each of its two partitions has `envs` environments of `steps` steps.
State AfterTrialUpdate(const Shapes& shapes, const Executor& executor, int envs = 16,
                       int steps = 8);

// The distance between the gradients of `executor` and those of the CPU in float32, relative to the
// length of the latter. It is the larger of the actor's and the critic's, and may be NaN.
double GradientError(const Shapes& shapes, const Executor& executor);

// The GradientError above which a device is wrong.
inline double MostGradientError(Precision precision) {
  return precision == Precision::kBfloat16 ? 0.05 : 0.01;
}

}  // namespace landfall::ppo
