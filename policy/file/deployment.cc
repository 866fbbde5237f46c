#include "policy/file/deployment.h"

#include <cmath>
#include <span>

namespace landfall::policy {

bool PassesGoldenSteps(const Deployment& deployment, std::string& error) {
  const std::vector<JointSpec>& joints = deployment.policy.controller.joints;
  const size_t width = deployment.policy.controller.input_size();
  const size_t steps = joints.empty() ? 0 : deployment.golden_targets.size() / joints.size();
  if (steps == 0 || deployment.golden_inputs.size() != steps * width) {
    error = "the golden steps that are stored with the policy are missing or have the wrong size";
    return false;
  }
  PolicyRunner runner(deployment.policy);
  std::vector<float> targets(joints.size());
  for (size_t step = 0; step < steps; ++step) {
    runner.Step(std::span(deployment.golden_inputs).subspan(step * width, width), targets);
    for (size_t i = 0; i < joints.size(); ++i) {
      const float golden = deployment.golden_targets[step * joints.size() + i];
      // Torques can be in the hundreds, where a float's own rounding is near the tolerance.
      if (std::abs(targets[i] - golden) <=
          1e-4F * std::fmax(1.0F, std::abs(joints[i].action_scale)))
        continue;
      error = "the policy does not reproduce the golden steps that are stored with it: in step " +
              std::to_string(step) + ", the target of '" + joints[i].name + "' is " +
              std::to_string(targets[i]) + " instead of " + std::to_string(golden);
      return false;
    }
  }
  return true;
}

}  // namespace landfall::policy
