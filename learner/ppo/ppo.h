#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "learner/ppo/all_reduce.h"
#include "learner/ppo/executor.h"
#include "learner/ppo/options.h"
#include "learner/ppo/partition.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

class TrainedNetwork;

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

// The partitions of a batch that one learner takes: at least one, from `first` up to `end`.
struct Share {
  int first = 0;
  int end = 1;
  // Adds this learner's sums to those of the others. It is null if there are none.
  AllReduce* others = nullptr;
};

// What an exception of the update says. LibTorch follows that with a stack trace.
inline std::string_view ReasonOf(const std::exception& error) {
  const std::string_view message = error.what();
  return message.substr(0, message.find('\n'));
}

// PPO's update. Between updates it keeps only buffers. Not thread-safe.
class Updater {
 public:
  // Writes a partition's samples, with raw observations. Threads call it for several at once.
  using Fill = std::function<void(int partition, Batch&)>;

  // This and Update throw what LibTorch throws, as when a device runs out of memory.
  Updater(Shapes shapes, Executor executor);
  ~Updater();

  // Learns from one batch, and then adds it to the normaliser. `number` keys the shuffles. Learners
  // that start from the same state and share a batch all end on the state that one would reach
  // alone. If it throws, as it does when a sum fails, it leaves `state` alone.
  UpdateStats Update(const Options& options, const Share& share, const Fill& fill, int64_t number,
                     State& state);

 private:
  // Where the optimisers stand, which the actor and the critic share.
  struct Progress {
    float rate;
    int64_t steps;
  };

  void ForEachPartition(const std::function<void(int, Partition&)>& body);
  // Takes all steps, and returns false once one is not finite.
  bool RunEpochs(const Options& options, const Share& share, int64_t number, Progress& progress);

  Shapes shapes_;
  Executor executor_;
  std::unique_ptr<TrainedNetwork> actor_;
  std::unique_ptr<TrainedNetwork> critic_;
  std::vector<Partition> partitions_;
  SoleLearner alone_;
};

}  // namespace landfall::ppo
