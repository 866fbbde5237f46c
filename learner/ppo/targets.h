// What an update derives from a partition before its first step.
#pragma once

#include <cstdint>
#include <span>

#include "learner/ppo/normalizer.h"
#include "learner/ppo/partition.h"

namespace landfall::ppo {

// Sums over the whole batch, which all learners add up as they do gradients.
class BatchStatistics {
 public:
  static size_t WordsFor(const Shapes& shapes);

  // `words` start as zeros, and must outlive it.
  explicit BatchStatistics(std::span<uint32_t> words) : words_(words) {}

  // Threads may call these two at once.
  void AddObservations(const Normalizer::Moments& moments) const;
  void AddAdvantages(const Partition& partition) const;

  [[nodiscard]] Normalizer::Moments Observations() const;
  // The samples that did not diverge.
  [[nodiscard]] double samples() const;
  [[nodiscard]] double demonstrations() const;
  // The rows that have a label or are a demonstration.
  [[nodiscard]] double labelled() const;
  [[nodiscard]] double advantage_mean() const;
  [[nodiscard]] double advantage_deviation() const;

 private:
  std::span<uint32_t> words_;
};

// Estimates the advantages and the critic's targets, from the proximal outputs.
void EstimateReturns(const Options& options, Partition& partition);

// Completes the targets, once `statistics` hold the total of all partitions.
void CompleteTargets(const Options& options, const BatchStatistics& statistics,
                     Partition& partition);

}  // namespace landfall::ppo
