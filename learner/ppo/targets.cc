#include "learner/ppo/targets.h"

#include <algorithm>
#include <cmath>

#include "learner/ppo/advantages.h"
#include "learner/ppo/exact_sum.h"
#include "learner/ppo/gaussian.h"

namespace landfall::ppo {
namespace {

// The exact sums in a BatchStatistics. Two for each observation follow.
enum Statistic : uint8_t {
  kSamples,
  kDemonstrations,
  kLabelled,
  kAdvantages,
  kSquaredAdvantages,
  kFirstObservation
};

// A row that is used only for imitation gets an advantage of 0, and the proximal mean as its
// action, so that its ratio cannot overflow.
void AddLabels(const Options& options, const BatchStatistics& statistics, Partition& partition) {
  Batch& batch = partition.batch;
  Targets& targets = partition.targets;
  targets.labels = batch.labels;
  targets.label_weights.clear();
  if (statistics.labelled() == 0) return;
  const int64_t own = partition.first_demonstration();
  const int64_t actions = std::ssize(targets.proximal.log_std);
  if (batch.labels.empty()) targets.labels.resize(own * actions);
  targets.labels.insert(targets.labels.end(), batch.actions.begin() + own * actions,
                        batch.actions.end());
  targets.label_weights.assign(own, batch.labels.empty() ? 0 : 1);
  // The weight is scaled so that the samples and the demonstrations each count by their mean loss.
  const double weight = options.demonstration_weight * statistics.samples() /
                        std::max(1.0, statistics.demonstrations());
  targets.label_weights.resize(targets.values.size(),
                               options.clones ? 1 : static_cast<float>(weight));
  for (size_t i = 0; i < batch.shown_weights.size(); ++i)
    targets.label_weights[own + i] *= batch.shown_weights[i];
  const int64_t first = options.clones || !batch.labels.empty() ? 0 : own;
  std::fill(targets.advantages.begin() + first, targets.advantages.end(), 0);
  std::copy(targets.proximal.means.begin() + first * actions, targets.proximal.means.end(),
            batch.actions.begin() + first * actions);
}

void ApplyImportanceWeights(const Options& options, Partition& partition) {
  const Batch& batch = partition.batch;
  Targets& targets = partition.targets;
  const Outputs& proximal = targets.proximal;
  const Gaussian gaussian(proximal.log_std);
  targets.log_probabilities.assign(proximal.values.size(), 0);
  for (const int32_t row : partition.orders[0]) {
    const size_t at = row * proximal.log_std.size();
    const float log_probability = gaussian.LogProbability(&proximal.means[at], &batch.actions[at]);
    targets.log_probabilities[row] = log_probability;
    if (row >= partition.first_demonstration()) continue;
    // Proximal over behaviour probability, which is 1 without lag.
    targets.advantages[row] *= std::min(std::exp(log_probability - batch.log_probabilities[row]),
                                        static_cast<float>(options.importance_cap));
  }
}

}  // namespace

size_t BatchStatistics::WordsFor(const Shapes& shapes) {
  return (kFirstObservation + size_t{2} * shapes.observations) * kExactSumWords;
}

void BatchStatistics::AddObservations(const Normalizer::Moments& moments) const {
  AddExactly(moments.count, kSamples, words_);
  for (size_t i = 0; i < moments.sums.size(); ++i) {
    AddExactly(moments.sums[i], kFirstObservation + 2 * i, words_);
    AddExactly(moments.squares[i], kFirstObservation + 2 * i + 1, words_);
  }
}

Normalizer::Moments BatchStatistics::Observations() const {
  Normalizer::Moments moments{.count = samples()};
  for (size_t i = kFirstObservation; i < words_.size() / kExactSumWords; i += 2) {
    moments.sums.push_back(ExactSum(i, words_));
    moments.squares.push_back(ExactSum(i + 1, words_));
  }
  return moments;
}

// A sample that diverged has an advantage of 0.
void BatchStatistics::AddAdvantages(const Partition& partition) const {
  double sum = 0;
  double squares = 0;
  for (const double advantage : partition.targets.advantages) {
    sum += advantage;
    squares += advantage * advantage;
  }
  AddExactly(sum, kAdvantages, words_);
  AddExactly(squares, kSquaredAdvantages, words_);
  const auto shown = std::ssize(partition.targets.advantages) - partition.first_demonstration();
  const auto labelled = partition.batch.labels.empty() ? shown : std::ssize(partition.orders[0]);
  AddExactly(static_cast<double>(shown), kDemonstrations, words_);
  AddExactly(static_cast<double>(labelled), kLabelled, words_);
}

double BatchStatistics::samples() const { return ExactSum(kSamples, words_); }
double BatchStatistics::demonstrations() const { return ExactSum(kDemonstrations, words_); }
double BatchStatistics::labelled() const { return ExactSum(kLabelled, words_); }
double BatchStatistics::advantage_mean() const { return ExactSum(kAdvantages, words_) / samples(); }

double BatchStatistics::advantage_deviation() const {
  const double variance =
      ExactSum(kSquaredAdvantages, words_) / samples() - advantage_mean() * advantage_mean();
  return variance < 0 ? 0 : std::sqrt(variance);
}

void EstimateReturns(const Options& options, Partition& partition) {
  Targets& targets = partition.targets;
  const Outputs& proximal = targets.proximal;
  targets.advantages = EstimateAdvantages(
      partition.batch, {proximal.values, proximal.last_values, proximal.final_values},
      options.gamma, options.lambda);
  targets.advantages.resize(proximal.values.size());
  targets.values.resize(proximal.values.size());
  std::ranges::transform(proximal.values, targets.advantages, targets.values.begin(), std::plus());
}

void CompleteTargets(const Options& options, const BatchStatistics& statistics,
                     Partition& partition) {
  const double mean = statistics.advantage_mean();
  const double scale = 1 / (statistics.advantage_deviation() + 1e-8);
  for (float& value : partition.targets.advantages)
    value = static_cast<float>((value - mean) * scale);
  AddLabels(options, statistics, partition);
  ApplyImportanceWeights(options, partition);
}

}  // namespace landfall::ppo
