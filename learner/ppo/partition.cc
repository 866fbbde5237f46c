#include "learner/ppo/partition.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/base/random.h"
#include "learner/ppo/exact_sum.h"
#include "learner/ppo/packing.h"

namespace landfall::ppo {
namespace {

constexpr int kMostPartitions = 1024;
constexpr int kMostPiecesOfAPartition = kMostExactTerms / kMostPartitions;

// The fewest rows that a piece should have. A piece has fewer than twice as many, where it can.
int LeastPieceRows(const Shapes& shapes, int steps) {
  // With more rows, a convolution's activations no longer fit the cache.
  if (!shapes.images.empty()) return 64;
  // LibTorch takes microseconds for each operation, however small, and a GRU has some for each
  // step.
  if (shapes.recurrent_width() > 0) return std::max(256, 12 * steps);
  return IsDenseChain(shapes.actor) ? 96 : 256;
}

}  // namespace

// A power of two, so that the usual numbers of cores and machines get equal shares.
int PartitionCount(const Shapes& shapes, int envs, int steps, int minibatches) {
  const int64_t pieces = int64_t{envs} * steps / minibatches / LeastPieceRows(shapes, steps);
  return static_cast<int>(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(pieces, 1, std::min(envs, kMostPartitions))));
}

void Shuffle(const Shapes& shapes, uint64_t seed, int64_t update, int epoch, int index,
             Partition& partition) {
  const Batch& batch = partition.batch;
  Random random = Random(seed).Fork(Purpose::kShuffle).Fork(update).Fork(epoch).Fork(index);
  const bool is_recurrent = shapes.recurrent_width() > 0;
  const int64_t rows = std::ssize(batch.observations) / shapes.observations;
  const int own = partition.first_demonstration();
  std::vector<int32_t> envs((is_recurrent ? rows : own) / batch.steps);
  std::iota(envs.begin(), envs.end(), 0);
  if (is_recurrent) random.Shuffle(std::span(envs));

  std::vector<int32_t>& order = partition.orders[epoch % 2];
  order.clear();
  for (const int32_t env : envs) {
    for (int32_t row = env * batch.steps; row < (env + 1) * batch.steps; ++row) {
      if (row >= own || batch.outcomes[row] != StepOutcome::kDiverged) order.push_back(row);
    }
  }
  if (is_recurrent) return;
  for (int32_t row = own; row < rows; ++row) order.push_back(row);
  random.Shuffle(std::span(order));
}

std::vector<Piece> PiecesOf(const Shapes& shapes, std::span<const Partition> partitions,
                            int minibatches, int step) {
  const auto part = [](std::span<const int32_t> rows, size_t index, size_t parts) {
    const size_t first = rows.size() * index / parts;
    return rows.subspan(first, rows.size() * (index + 1) / parts - first);
  };
  const int least = LeastPieceRows(shapes, partitions.front().batch.steps);
  std::vector<Piece> pieces;
  for (int i = 0; i < std::ssize(partitions); ++i) {
    const auto rows =
        part(partitions[i].orders[step / minibatches % 2], step % minibatches, minibatches);
    const size_t count = std::clamp<size_t>(rows.size() / least, 1, kMostPiecesOfAPartition);
    for (size_t k = 0; k < count && !rows.empty(); ++k) pieces.push_back({i, part(rows, k, count)});
  }
  return pieces;
}

}  // namespace landfall::ppo
