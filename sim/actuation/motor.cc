#include "sim/actuation/motor.h"

#include <algorithm>

namespace landfall::sim {

Motors::Motors(std::vector<const MotorEffect*> effects, size_t outputs, StateLayout& layout)
    : outputs_(outputs) {
  std::ranges::sort(effects, {}, &MotorEffect::order);
  effects.erase(std::ranges::unique(effects).begin(), effects.end());
  for (const MotorEffect* effect : effects)
    stages_.push_back({effect, layout.Add<double>(effect->remembers ? outputs : 0)});
  for (Stage& stage : stages_)
    stage.parameters =
        layout.AddParameters<double>(stage.effect->parameter_count * outputs, stage.effect->name);
}

void Motors::Start(State state, size_t output, double control) const {
  for (const Stage& stage : stages_) {
    if (stage.effect->starts_at_control) stage.memory(state)[output] = control;
  }
}

bool Motors::Saturates(State state, MotorStep step, size_t joint) const {
  return std::ranges::any_of(stages_, [&](const Stage& stage) {
    step.parameters = stage.parameters(state);
    return stage.effect->saturates != nullptr && stage.effect->saturates(step, joint);
  });
}

void Motors::Drive(State state, MotorStep step) const {
  for (const Stage& stage : stages_) {
    if (stage.effect->apply == nullptr) continue;
    step.parameters = stage.parameters(state);
    step.memory = stage.memory(state);
    stage.effect->apply(step);
  }
}

}  // namespace landfall::sim
