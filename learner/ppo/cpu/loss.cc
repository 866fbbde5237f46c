#include "learner/ppo/cpu/loss.h"

#include <algorithm>
#include <cmath>

namespace landfall::ppo::cpu {

PolicyLoss::PolicyLoss(const Options& options, std::span<const float> proximal_log_std,
                       std::span<const float> log_std)
    : options_(options), gaussian_(log_std) {
  for (size_t i = 0; i < log_std.size(); ++i) {
    const double widening = log_std[i] - proximal_log_std[i];
    kl_from_std_ += widening + std::expm1(-2 * widening) / 2;
  }
}

void PolicyLoss::Add(const Partition& partition, int64_t sample, const float* mean,
                     float* mean_gradient, float* log_std_gradient, LossSums& sums) const {
  const Targets& targets = partition.targets;
  const std::span<const float> inverse_std = gaussian_.inverse_std();
  const float* action = &partition.batch.actions[sample * inverse_std.size()];
  const float* proximal_mean = &targets.proximal.means[sample * inverse_std.size()];
  const auto clip = static_cast<float>(options_.clip);
  const float ratio =
      std::exp(gaussian_.LogProbability(mean, action) - targets.log_probabilities[sample]);
  const float clipped_ratio = std::clamp(ratio, 1 - clip, 1 + clip);
  const float gain = ratio * targets.advantages[sample];
  const float clipped_gain = clipped_ratio * targets.advantages[sample];
  const float log_probability_gradient = clipped_gain < gain ? 0 : -gain;

  const auto entropy_weight = static_cast<float>(options_.entropy_weight);
  float shift = 0;
  for (size_t i = 0; i < inverse_std.size(); ++i) {
    const float standardised = (action[i] - mean[i]) * inverse_std[i];
    const float moved = (mean[i] - proximal_mean[i]) * inverse_std[i];
    mean_gradient[i] = log_probability_gradient * standardised * inverse_std[i];
    log_std_gradient[i] +=
        log_probability_gradient * (standardised * standardised - 1) - entropy_weight;
    shift += moved * moved;
  }
  ++sums.rows;
  sums.loss -= std::min(gain, clipped_gain);
  sums.drift += kl_from_std_ + shift / 2;
  sums.clipped += ratio != clipped_ratio ? 1 : 0;

  const float weight = targets.labels.empty() ? 0 : targets.label_weights[sample];
  for (size_t i = 0; weight > 0 && i < inverse_std.size(); ++i) {
    const float error = mean[i] - targets.labels[sample * inverse_std.size() + i];
    mean_gradient[i] += 2 * weight * error;
    sums.imitation += error * error;
  }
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
