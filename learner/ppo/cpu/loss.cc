#include "learner/ppo/cpu/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace landfall::ppo::cpu {
namespace {

// Writes (action - mean) / std, and adds the square of the mean's move, in deviations, to `moves`.
void Standardise(std::span<const float> inverse_std, const float* mean, const float* action,
                 const float* proximal_mean, float* __restrict standardised,
                 float* __restrict moves) {
  for (size_t i = 0; i < inverse_std.size(); ++i) {
    standardised[i] = (action[i] - mean[i]) * inverse_std[i];
    const float moved = (mean[i] - proximal_mean[i]) * inverse_std[i];
    moves[i] += moved * moved;
  }
}

// Unless it `adds`, it overwrites `by_mean`.
void AddSurrogateGradient(std::span<const float> inverse_std, const float* standardised,
                          float by_log_probability, bool adds, float* __restrict by_mean,
                          float* __restrict by_log_std) {
  for (size_t i = 0; i < inverse_std.size(); ++i) {
    by_mean[i] = (adds ? by_mean[i] : 0) + by_log_probability * standardised[i] * inverse_std[i];
    by_log_std[i] += by_log_probability * (standardised[i] * standardised[i] - 1);
  }
}

}  // namespace

PolicyLoss::PolicyLoss(const Options& options, std::span<const float> proximal_log_std,
                       std::span<const float> log_std)
    : options_(options), gaussian_(log_std) {
  for (size_t i = 0; i < log_std.size(); ++i) {
    const double widening = log_std[i] - proximal_log_std[i];
    kl_from_std_ += widening + std::expm1(-2 * widening) / 2;
  }
}

// It makes several passes over the rows, since within a row each step would wait for the last.
LossSums PolicyLoss::Differentiate(const Partition& partition, std::span<const int32_t> rows,
                                   std::span<float> means,
                                   std::span<float> log_std_gradient) const {
  const Targets& targets = partition.targets;
  const std::span<const float> inverse_std = gaussian_.inverse_std();
  const size_t actions = inverse_std.size();
  std::vector<float> standardised(means.size());
  std::vector<float> moves(actions);
  for (size_t i = 0; i < rows.size(); ++i) {
    Standardise(inverse_std, &means[i * actions], &partition.batch.actions[rows[i] * actions],
                &targets.proximal.means[rows[i] * actions], &standardised[i * actions],
                moves.data());
  }

  const auto count = static_cast<double>(rows.size());
  LossSums sums{
      .rows = count,
      .drift = count * kl_from_std_ + std::accumulate(moves.begin(), moves.end(), 0.0) / 2};
  std::vector<float> by_log_probability(rows.size());
  for (size_t i = 0; i < rows.size(); ++i)
    by_log_probability[i] =
        gaussian_.LogProbability(&standardised[i * actions]) - targets.log_probabilities[rows[i]];
  const auto clip = static_cast<float>(options_.clip);
  for (size_t i = 0; i < rows.size(); ++i) {
    const float ratio = std::exp(by_log_probability[i]);
    const float clipped_ratio = std::min(std::max(ratio, 1 - clip), 1 + clip);
    const float gain = ratio * targets.advantages[rows[i]];
    const float clipped_gain = clipped_ratio * targets.advantages[rows[i]];
    by_log_probability[i] = clipped_gain < gain ? 0 : -gain;
    sums.loss -= std::min(gain, clipped_gain);
    sums.clipped += static_cast<double>(ratio != clipped_ratio);
  }

  std::ranges::fill(log_std_gradient, static_cast<float>(-count * options_.entropy_weight));
  for (size_t i = 0; i < rows.size(); ++i) {
    float* own = &means[i * actions];
    const float weight = targets.labels.empty() ? 0 : targets.label_weights[rows[i]];
    // Each mean becomes the gradient of its imitation loss.
    for (size_t k = 0; weight > 0 && k < actions; ++k) {
      const float error = own[k] - targets.labels[rows[i] * actions + k];
      own[k] = 2 * weight * error;
      sums.imitation += error * error;
    }
    AddSurrogateGradient(inverse_std, &standardised[i * actions], by_log_probability[i], weight > 0,
                         own, log_std_gradient.data());
  }
  return sums;
}

float AddValueLoss(const Options& options, const Partition& partition, int64_t sample, float value,
                   LossSums& sums) {
  ++sums.rows;
  if (sample >= partition.first_demonstration()) return 0;
  const Targets& targets = partition.targets;
  const float before = targets.proximal.values[sample];
  const auto clip = static_cast<float>(options.value_clip);
  const float error = value - targets.values[sample];
  const float clipped_error =
      std::clamp(value, before - clip, before + clip) - targets.values[sample];
  sums.drift += (value - before) * (value - before);
  sums.loss += std::max(error * error, clipped_error * clipped_error);
  return std::abs(clipped_error) > std::abs(error)
             ? 0
             : 2 * static_cast<float>(options.value_weight) * error;
}

}  // namespace landfall::ppo::cpu
