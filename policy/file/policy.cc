#include "policy/file/policy.h"

#include <algorithm>
#include <cmath>

namespace landfall::policy {

void Correct(std::span<const float> correction, std::span<float> action) {
  for (size_t i = 0; i < correction.size(); ++i) {
    if (!std::isnan(correction[i])) action[i] = correction[i];
  }
}

PolicyRunner::PolicyRunner(const Policy& policy)
    : controller_(policy.controller),
      network_(policy.actor),
      memory_(controller_.memory_size()),
      network_memory_(network_.memory_size()),
      observation_(controller_.observation_size()),
      action_(controller_.action_size()),
      scratch_(network_.ScratchSize(1)) {}

void PolicyRunner::Reset() {
  std::ranges::fill(memory_, 0);
  std::ranges::fill(network_memory_, 0);
}

void PolicyRunner::Step(std::span<const float> inputs, std::span<float> targets,
                        std::span<const float> correction) {
  controller_.Observe(inputs, memory_, observation_);
  network_.Forward(observation_, 1, network_.input_size(), scratch_, action_, network_memory_);
  Correct(correction, action_);
  controller_.Act(action_, memory_, targets);
}

}  // namespace landfall::policy
