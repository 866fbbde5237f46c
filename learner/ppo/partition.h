// A batch is cut into partitions of whole environments. The cut depends only on the experiment, and
// nothing that is computed for a partition depends on which learner or thread holds it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "learner/ppo/batch.h"
#include "learner/ppo/options.h"

namespace landfall::ppo {

// The networks' outputs for B rows with A actions.
struct Outputs {
  // [B, A] and [A]: a Gaussian over actions.
  std::vector<float> means;
  std::vector<float> log_std;
  // [B], and then the values of the batch's last and final observations.
  std::vector<float> values;
  std::vector<float> last_values;
  std::vector<float> final_values;
};

// What stays fixed through an update, for each row. "Proximal" is the learner's policy before the
// update, which with lag is newer than the "behaviour" policy that acted.
struct Targets {
  Outputs proximal;
  std::vector<float> log_probabilities;
  // Standardised, and weighted by proximal over behaviour probability.
  std::vector<float> advantages;
  std::vector<float> values;
  // Both empty, or [B, A] and [B]: the actor's squared error from each label is a loss of that
  // weight. If it makes estimates, each label is followed by their true values.
  std::vector<float> labels;
  std::vector<float> label_weights;
};

struct Partition {
  // The rows from this one on are demonstrations, from which the critic learns nothing.
  [[nodiscard]] int first_demonstration() const { return static_cast<int>(batch.outcomes.size()); }

  // Its observations are normalised.
  Batch batch;
  Targets targets;
  // The rows that did not diverge, as shuffled for the even and for the odd epochs. The actor may
  // be an epoch ahead of the critic.
  std::array<std::vector<int32_t>, 2> orders;
};

// Rows of one minibatch from one partition: what a thread differentiates in one go. For a recurrent
// actor, each environment's rows stand together.
struct Piece {
  // An index among the learner's own partitions.
  int partition = 0;
  std::span<const int32_t> rows;
};

// The number of partitions of a batch. It is the most that keeps the pieces efficient.
int PartitionCount(const Shapes& shapes, int envs, int steps, int minibatches);

// Sets an epoch's order. `index` is the partition's in the whole batch, and `update` counts from 0.
void Shuffle(const Shapes& shapes, uint64_t seed, int64_t update, int epoch, int index,
             Partition& partition);

// The pieces of minibatch number `step`, counted through all epochs.
std::vector<Piece> PiecesOf(const Shapes& shapes, std::span<const Partition> partitions,
                            int minibatches, int step);

}  // namespace landfall::ppo
