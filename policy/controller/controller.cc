#include "policy/controller/controller.h"
#include "policy/controller/chain.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::policy {
namespace {

using Mode = JointSpec::Mode;
using Space = StepSpec::Space;

float WithinLimits(const JointSpec& joint, float target) {
  const auto [low, high] = joint.target_range();
  return std::clamp(target, low, high);
}

bool IsUsable(const JointSpec& joint) {
  return joint.lower_limit <= joint.upper_limit && joint.torque_limit >= 0 &&
         joint.speed_limit > 0 && joint.smoothing >= 0 && joint.smoothing <= 1 &&
         joint.mode <= Mode::kControl && joint.lookahead_s >= 0 && joint.acceleration_limit > 0 &&
         joint.jerk_limit > 0 && joint.torque_rate_limit > 0;
}

bool HasUsableTool(const ControllerSpec& spec) {
  const auto& links = spec.tool.links;
  const auto is_usable = [&](const ToolSpec::Link& link) {
    return link.joint >= 0 && link.joint < std::ssize(spec.joints) &&
           spec.joints[link.joint].mode != Mode::kControl && !spec.joints[link.joint].is_held &&
           std::ranges::count(links, link.joint, &ToolSpec::Link::joint) == 1;
  };
  return links.size() <= kLongestChain && std::ranges::all_of(links, is_usable);
}

}  // namespace

Controller::Controller(ControllerSpec spec)
    : spec_(std::move(spec)),
      observer_(spec_),
      shaped_size_(std::ranges::any_of(spec_.joints, &JointSpec::is_shaped) ? spec_.joints.size()
                                                                            : 0),
      stepped_size_(spec_.steps.space != Space::kNone ? spec_.joints.size() : 0),
      memory_size_(
          observer_.memory_size() +
          static_cast<int>(shaped_size_ + (stepped_size_ > 0 ? 2 * stepped_size_ + 1 : 0))) {
  std::vector<float> default_pose;
  int next_action = spec_.steps.tool_actions();
  for (int i = 0; i < target_size(); ++i) {
    action_of_.push_back(spec_.IsMovedByTool(i) || spec_.joints[i].is_held ? -1 : next_action++);
    default_pose.push_back(spec_.joints[i].default_position);
  }
  held_orientation_ = Chain(spec_.tool, default_pose).tool().orientation;
}

bool Controller::IsValid(const ControllerSpec& spec) {
  if (!HasUsableTool(spec) || !Observer::IsValid(spec) || !(spec.period_s > 0) ||
      !(spec.action_clip > 0) || spec.action_size() == 0 ||
      !std::ranges::all_of(spec.joints, IsUsable) || spec.joint_input >= std::ssize(spec.inputs)) {
    return false;
  }
  const auto is_joint = [](const JointSpec& joint) { return joint.mode != Mode::kControl; };
  if (!std::ranges::is_partitioned(spec.joints, is_joint)) return false;
  if (spec.joint_input >= 0 &&
      spec.inputs[spec.joint_input].size != std::ranges::count_if(spec.joints, is_joint))
    return false;
  const StepSpec& steps = spec.steps;
  return steps.space == Space::kNone ||
         (spec.joint_input >= 0 && steps.rotation <= StepSpec::Rotation::kFree &&
          steps.damping > 0 && steps.max_lead > 0 &&
          (steps.space == Space::kJoints ||
           (steps.space == Space::kTool && !spec.tool.links.empty())));
}

Controller::Memory Controller::PartsOf(std::span<float> memory) const {
  const std::span<float> own = memory.subspan(observer_.memory_size());
  return {own.first(shaped_size_), own.subspan(shaped_size_, stepped_size_),
          own.subspan(shaped_size_ + stepped_size_, stepped_size_),
          own.last(stepped_size_ > 0 ? 1 : 0)};
}

ArmState Controller::Observe(std::span<const float> inputs, std::span<float> memory,
                             std::span<float> observation) const {
  ArmState arm;
  if (spec_.joint_input >= 0 && (stepped_size_ > 0 || !spec_.tool.links.empty())) {
    arm.positions = observer_.Input(inputs, spec_.joint_input);
    arm.tool = Chain(spec_.tool, arm.positions).tool();
  }
  if (stepped_size_ > 0) {
    const Memory parts = PartsOf(memory);
    std::ranges::copy(arm.positions, parts.measured.begin());
    // Steps start from wherever the robot is.
    const bool is_first = std::exchange(parts.has_begun[0], 1) == 0;
    for (size_t i = 0; is_first && i < arm.positions.size(); ++i) {
      parts.stepped[i] = arm.positions[i];
      if (shaped_size_ > 0 && spec_.joints[i].mode == Mode::kPosition)
        parts.shaped[i] = arm.positions[i] - spec_.joints[i].default_position;
    }
    arm.targets = parts.stepped;
    arm.tool_target = Chain(spec_.tool, arm.targets).tool();
  }
  observer_.Observe(inputs, memory, observation, arm);
  return arm;
}

void Controller::StepTool(std::span<const float> action, std::span<float> stepped) const {
  const StepSpec& steps = spec_.steps;
  const auto& links = spec_.tool.links;
  const auto period_s = static_cast<float>(spec_.period_s);
  const Chain chain(spec_.tool, stepped);
  const Vector back = Turn(chain.tool().orientation, held_orientation_);
  std::array<float, 6> motion{};
  for (size_t axis = 0; axis < 3; ++axis) {
    motion[axis] = steps.tool_step_m * action[axis];
    motion[3 + axis] = steps.rotation == StepSpec::Rotation::kSteps
                           ? steps.tool_step_rad * action[3 + axis]
                           : std::clamp(back[axis], -steps.tool_step_rad, steps.tool_step_rad);
  }
  const size_t rows = steps.rotation == StepSpec::Rotation::kFree ? 3 : 6;
  Chain::Change wish{};
  for (size_t i = 0; links.size() > rows && i < links.size(); ++i) {
    wish[i] = kPostureRate * period_s *
              (spec_.joints[links[i].joint].default_position - stepped[links[i].joint]);
  }
  const Chain::Change change = chain.Solve(std::span(motion).first(rows), steps.damping, wish);
  // All joints slow down together, which keeps the direction.
  float excess = 1;
  for (size_t i = 0; i < links.size(); ++i)
    excess = std::max(excess,
                      std::abs(change[i]) / (spec_.joints[links[i].joint].speed_limit * period_s));
  for (size_t i = 0; i < links.size(); ++i) stepped[links[i].joint] += change[i] / excess;
}

void Controller::Act(std::span<float> action, std::span<float> memory,
                     std::span<float> targets) const {
  const Memory parts = PartsOf(memory);
  const StepSpec& steps = spec_.steps;
  for (float& value : action) value = std::clamp(value, -spec_.action_clip, spec_.action_clip);
  if (steps.space == Space::kTool) StepTool(action, parts.stepped);
  for (size_t i = 0; i < spec_.joints.size(); ++i) {
    const JointSpec& joint = spec_.joints[i];
    const float neutral = joint.neutral_target();
    const float scaled = action_of_[i] < 0 ? 0 : joint.action_scale * action[action_of_[i]];
    float target = neutral + scaled;
    const bool takes_steps =
        action_of_[i] < 0 || (steps.space == Space::kJoints && joint.mode == Mode::kPosition);
    if (takes_steps && !joint.is_held) {
      target = std::clamp(parts.stepped[i] + scaled, parts.measured[i] - steps.max_lead,
                          parts.measured[i] + steps.max_lead);
    }
    targets[i] = WithinLimits(joint, target);
    if (stepped_size_ > 0) parts.stepped[i] = targets[i];
    if (shaped_size_ == 0) continue;
    float& last = parts.shaped[i];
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
