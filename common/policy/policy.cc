#include "common/policy/policy.h"

namespace landfall::policy {

PolicyRunner::PolicyRunner(const Policy& policy)
    : controller_(policy.controller),
      network_(policy.actor),
      memory_(controller_.memory_size()),
      observation_(controller_.observation_size()),
      action_(controller_.action_size()),
      scratch_(network_.ScratchSize(1)) {}

void PolicyRunner::Step(std::span<const float> inputs, std::span<float> targets) {
  controller_.Observe(inputs, memory_, observation_);
  network_.Forward(observation_, 1, network_.input_size(), scratch_, action_);
  controller_.Act(action_, memory_, targets);
}

}  // namespace landfall::policy
