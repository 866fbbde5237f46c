#pragma once

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace landfall::ppo {

// Independent normal distributions over the actions, whose means come with each sample.
class Gaussian {
 public:
  explicit Gaussian(std::span<const float> log_std) {
    inverse_std_.reserve(log_std.size());
    for (const float value : log_std) {
      inverse_std_.push_back(std::exp(-value));
      log_peak_ -= value + std::log(2 * std::numbers::pi_v<float>) / 2;
    }
  }

  [[nodiscard]] float LogProbability(const float* mean, const float* action) const {
    float squares = 0;
    for (size_t i = 0; i < inverse_std_.size(); ++i) {
      const float standardised = (action[i] - mean[i]) * inverse_std_[i];
      squares += standardised * standardised;
    }
    return log_peak_ - squares / 2;
  }

  // Of an action that is given as (action - mean) / std.
  [[nodiscard]] float LogProbability(const float* standardised) const {
    float squares = 0;
    for (size_t i = 0; i < inverse_std_.size(); ++i) squares += standardised[i] * standardised[i];
    return log_peak_ - squares / 2;
  }

  [[nodiscard]] std::span<const float> inverse_std() const { return inverse_std_; }

 private:
  std::vector<float> inverse_std_;
  float log_peak_ = 0;
};

}  // namespace landfall::ppo
