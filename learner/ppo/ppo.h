#pragma once

#include <cstdint>
#include <optional>

#include "learner/ppo/batch.h"
#include "learner/ppo/executor.h"
#include "learner/ppo/options.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

struct UpdateStats {
  // The number of samples that did not diverge. With none, nothing is learned.
  int64_t samples = 0;
  // Whether the update was discarded because a value was not finite. The state is then unchanged.
  bool undone = false;
  // Means over the samples and epochs.
  double policy_loss = 0;
  double value_loss = 0;
  double kl = 0;
  double clipped_share = 0;
  // With labels or demonstrations: the root mean square of the actor's error, in units of action.
  std::optional<double> imitation_error;
};

// Learns from one batch, and then adds it to the normaliser. `number` keys the shuffles. Throws
// what LibTorch throws, as when a device runs out of memory, and then leaves `state` alone.
UpdateStats Update(const Shapes& shapes, const Options& options, const Executor& executor,
                   const Batch& batch, int64_t number, State& state);

}  // namespace landfall::ppo
