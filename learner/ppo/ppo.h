#pragma once

#include <cstdint>
#include <functional>

#include "learner/ppo/batch.h"
#include "learner/ppo/options.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

// Calls its second argument for each index below its first, on any threads, and waits for all.
using ParallelFor = std::function<void(int, const std::function<void(int)>&)>;

// Where an update is computed. On the CPU the result is the same, bit for bit, however
// `parallel_for` spreads the work.
struct Executor {
  bool cuda = false;
  // Left empty, all runs on the calling thread.
  ParallelFor parallel_for;
};

struct UpdateStats {
  // Those that did not diverge. With none, nothing is learned.
  int64_t samples = 0;
  // Something was not finite, and the state was left as it had been.
  bool undone = false;
  // Means over the samples and epochs.
  double policy_loss = 0;
  double value_loss = 0;
  double kl = 0;
  double clipped_share = 0;
};

bool CudaIsAvailable();

// Learns from one batch, and then adds it to the normaliser. `number` keys the shuffles. Throws
// what LibTorch throws, as when a device runs out of memory, and then leaves `state` alone.
UpdateStats Update(const Shapes& shapes, const Options& options, const Executor& executor,
                   const Batch& batch, int64_t number, State& state);

}  // namespace landfall::ppo
