#include "learner/ppo/advantages.h"

namespace landfall::ppo {

std::vector<float> EstimateAdvantages(const Batch& batch, const Values& values, double gamma,
                                      double lambda) {
  std::vector<float> advantages(batch.rewards.size());
  size_t time_outs_left = values.final.size();
  double next_value = 0;
  double next_advantage = 0;
  for (size_t sample = advantages.size(); sample-- > 0;) {
    if ((sample + 1) % batch.steps == 0) {
      next_value = values.last[sample / batch.steps];
      next_advantage = 0;
    }
    const StepOutcome outcome = batch.outcomes[sample];
    if (outcome != StepOutcome::kContinued) {
      next_value = outcome == StepOutcome::kTimedOut ? values.final[--time_outs_left] : 0;
      next_advantage = 0;
    }
    if (outcome == StepOutcome::kDiverged) continue;
    // A(t) = r(t) + gamma V(t + 1) - V(t) + gamma lambda A(t + 1)
    const double value = values.samples[sample];
    next_advantage =
        batch.rewards[sample] + gamma * next_value - value + gamma * lambda * next_advantage;
    next_value = value;
    advantages[sample] = static_cast<float>(next_advantage);
  }
  return advantages;
}

}  // namespace landfall::ppo
