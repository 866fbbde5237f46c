#include "common/policy/controller.h"

#include <algorithm>
#include <utility>

namespace landfall::policy {

Controller::Controller(ControllerSpec spec) : spec_(std::move(spec)), observer_(spec_) {}

void Controller::Act(std::span<float> action, std::span<float> memory,
                     std::span<float> targets) const {
  for (size_t i = 0; i < spec_.joints.size(); ++i) {
    const JointSpec& joint = spec_.joints[i];
    action[i] = std::clamp(action[i], -spec_.action_clip, spec_.action_clip);
    targets[i] = std::clamp(joint.default_position + joint.action_scale * action[i],
                            joint.lower_limit, joint.upper_limit);
  }
  observer_.Advance(action, memory);
}

}  // namespace landfall::policy
