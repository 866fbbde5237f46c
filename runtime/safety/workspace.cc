#include "runtime/safety/workspace.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "policy/graph/chain.h"
#include "runtime/safety/collision.h"

namespace landfall::runtime {
namespace {

using policy::Chain;

constexpr int kStarts = 12;
constexpr int kIterations = 40;
constexpr float kToleranceM = 0.005;
constexpr float kToleranceRad = 0.02;
// The search goes this far beyond the joints' offset, so that it finds a goal on the very edge.
constexpr float kOffsetMargin = 0.1;
constexpr float kLongestStep = 0.4;
constexpr float kDamping = 0.02;

// The range within which the search may move each joint of the chain.
struct Box {
  Chain::Change low{};
  Chain::Change high{};
};

// One step of damped least squares, with the joints that it would push out of the box locked.
void StepInverseKinematics(Chain chain, std::span<const float> motion, const policy::ToolSpec& tool,
                           const Box& box, std::span<float> positions) {
  Chain::Change change = chain.Solve(motion, kDamping, {});
  for (size_t pass = 0; pass < 3; ++pass) {
    bool has_locked = false;
    for (size_t i = 0; i < tool.links.size(); ++i) {
      const float position = positions[tool.links[i].joint];
      if ((change[i] < 0 && position <= box.low[i]) || (change[i] > 0 && position >= box.high[i])) {
        chain.Lock(i);
        has_locked = true;
      }
    }
    if (!has_locked) break;
    change = chain.Solve(motion, kDamping, {});
  }
  float longest = kLongestStep;
  for (const float step : change) longest = std::max(longest, std::abs(step));
  for (size_t i = 0; i < tool.links.size(); ++i) {
    float& position = positions[tool.links[i].joint];
    position = std::clamp(position + change[i] * kLongestStep / longest, box.low[i], box.high[i]);
  }
}

}  // namespace

Excess OutsideWorkspace(const policy::SafetySpec& spec, const policy::Vector& point) {
  Excess excess;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    const float distance =
        std::max(spec.workspace_low[axis] - point[axis], point[axis] - spec.workspace_high[axis]);
    if (distance > excess.distance) excess = {distance, axis};
  }
  return excess;
}

Reach ReachOf(const policy::ControllerSpec& controller, std::span<const policy::ArmShape> shapes,
              float offset, std::span<const float> pose, std::span<float> positions) {
  const policy::ToolSpec& tool = controller.tool;
  const bool is_oriented = pose.size() == 7;
  Box box;
  for (size_t i = 0; i < tool.links.size(); ++i) {
    const policy::JointSpec& joint = controller.joints[tool.links[i].joint];
    const auto within = [&joint](float position) {
      return std::clamp(position, joint.lower_limit, joint.upper_limit);
    };
    box.low[i] = within(joint.default_position - offset - kOffsetMargin);
    box.high[i] = within(joint.default_position + offset + kOffsetMargin);
  }
  Reach reach = Reach::kOutOfReach;
  for (int start = 0; start < kStarts; ++start) {
    // The first search starts in the middle of the box, and the others at points spread through it.
    for (size_t i = 0; i < tool.links.size(); ++i) {
      const float share = std::fmod(
          0.5F + static_cast<float>(start) * std::sqrt(2.3F + static_cast<float>(i)), 1.0F);
      positions[tool.links[i].joint] = std::lerp(box.low[i], box.high[i], share);
    }
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      const Chain chain(tool, positions);
      const policy::Vector shift =
          policy::Difference({pose[0], pose[1], pose[2]}, chain.tool().position);
      const policy::Vector turn =
          is_oriented ? policy::Turn(chain.tool().orientation, {pose[3], pose[4], pose[5], pose[6]})
                      : policy::Vector{};
      if (policy::Length(shift) < kToleranceM && policy::Length(turn) < kToleranceRad) {
        if (!IsInContact(shapes, chain)) return Reach::kFree;
        reach = Reach::kColliding;
        break;
      }
      const std::array motion = {shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]};
      StepInverseKinematics(chain, std::span(motion).first(is_oriented ? 6 : 3), tool, box,
                            positions);
    }
  }
  return reach;
}

}  // namespace landfall::runtime
