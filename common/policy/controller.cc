#include "common/policy/controller.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::policy {
namespace {

using Mode = JointSpec::Mode;

bool IsShaped(const JointSpec& joint) {
  return joint.smoothing > 0 || (joint.mode == Mode::kPosition && std::isfinite(joint.speed_limit));
}

float WithinLimits(const JointSpec& joint, float target) {
  if (joint.mode == Mode::kPosition)
    return std::clamp(target, joint.lower_limit, joint.upper_limit);
  const float limit = joint.mode == Mode::kVelocity ? joint.speed_limit : joint.torque_limit;
  return std::clamp(target, -limit, limit);
}

}  // namespace

Controller::Controller(ControllerSpec spec)
    : spec_(std::move(spec)),
      observer_(spec_),
      shapes_targets_(std::ranges::any_of(spec_.joints, IsShaped)) {}

void Controller::Act(std::span<float> action, std::span<float> memory,
                     std::span<float> targets) const {
  for (size_t i = 0; i < spec_.joints.size(); ++i) {
    const JointSpec& joint = spec_.joints[i];
    const float neutral = joint.neutral_target();
    action[i] = std::clamp(action[i], -spec_.action_clip, spec_.action_clip);
    targets[i] = WithinLimits(joint, neutral + joint.action_scale * action[i]);
    if (!shapes_targets_) continue;
    float& last = memory[observer_.memory_size() + i];
    float change = (1 - joint.smoothing) * (targets[i] - neutral - last);
    if (joint.mode == Mode::kPosition) {
      const float most = joint.speed_limit * static_cast<float>(spec_.period_s);
      change = std::clamp(change, -most, most);
    }
    last += change;
    targets[i] = WithinLimits(joint, neutral + last);
  }
  observer_.Advance(action, memory);
}

}  // namespace landfall::policy
