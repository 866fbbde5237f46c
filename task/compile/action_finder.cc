#include "task/compile/action_finder.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>

namespace landfall::task {
namespace {

class ActionSearch {
 public:
  ActionSearch(policy::Controller& controller, std::span<const float> memory,
               std::span<const float> targets)
      : controller_(controller),
        memory_(memory),
        wanted_(targets),
        clip_(controller.spec().action_clip) {}

  // Bisection works because a joint's target is monotonic in its own action, though it may stay
  // constant at a limit.
  void BisectJoints(std::vector<float>& action) const {
    constexpr double kNear = 1e-6;
    const std::vector<int> actions = controller_.spec().ActionsByJoint();
    float step = clip_;
    for (int round = 0; round < 20; ++round) {
      const std::vector<double> errors = ErrorsOf(action);
      step /= 2;
      for (int joint = 0; joint < controller_.target_size(); ++joint) {
        const int own = actions[joint];
        const double push = errors[joint] * controller_.spec().joints[joint].action_scale;
        if (own >= 0 && push != 0 && std::abs(errors[joint]) > kNear)
          action[own] += push > 0 ? -step : step;
      }
    }
  }

  // Takes one Gauss-Newton step on the actions that move the tool.
  void ImproveToolSteps(std::vector<float>& action) const {
    const int count = controller_.spec().steps.tool_actions();
    const int joints = controller_.target_size();
    const std::vector<double> errors = ErrorsOf(action);
    std::vector<double> jacobian;
    for (int i = 0; i < count; ++i) {
      std::vector<float> nudged = action;
      const float nudge = (action[i] > 0 ? -0.05F : 0.05F) * clip_;
      nudged[i] += nudge;
      const std::vector<double> moved = ErrorsOf(nudged);
      for (int joint = 0; joint < joints; ++joint)
        jacobian.push_back((moved[joint] - errors[joint]) / nudge);
    }
    std::vector<double> normal(static_cast<size_t>(count) * count);
    mju_mulMatMatT(normal.data(), jacobian.data(), jacobian.data(), count, joints, count);
    // The damping keeps the step at 0 in any direction that moves no target.
    const double damping = 1e-4 * std::ranges::max(normal) + 1e-14;
    for (size_t i = 0; i < normal.size(); i += count + 1) normal[i] += damping;
    std::vector<double> change(count);
    mju_mulMatVec(change.data(), jacobian.data(), errors.data(), count, joints);
    mju_cholFactor(normal.data(), count, 0);
    mju_cholSolve(change.data(), normal.data(), change.data(), count);
    for (int i = 0; i < count; ++i)
      action[i] = std::clamp(action[i] - static_cast<float>(change[i]), -clip_, clip_);
  }

 private:
  [[nodiscard]] std::vector<double> ErrorsOf(std::vector<float> action) const {
    std::vector<float> memory(memory_.begin(), memory_.end());
    std::vector<float> targets(wanted_.size());
    controller_.Act(action, memory, targets);
    std::vector<double> errors(targets.size());
    std::ranges::transform(targets, wanted_, errors.begin(), std::minus());
    return errors;
  }

  policy::Controller& controller_;
  std::span<const float> memory_;
  std::span<const float> wanted_;
  float clip_;
};

}  // namespace

std::vector<float> FindAction(policy::Controller& controller, std::span<const float> memory,
                              std::span<const float> targets) {
  const ActionSearch search(controller, memory, targets);
  std::vector<float> action(controller.action_size());
  search.BisectJoints(action);
  for (int round = 0; round < 3 && controller.spec().steps.tool_actions() > 0; ++round)
    search.ImproveToolSteps(action);
  return action;
}

}  // namespace landfall::task
