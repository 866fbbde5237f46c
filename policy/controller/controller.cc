#include "policy/controller/controller.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "policy/controller/features.h"

namespace landfall::policy {
namespace {

using Mode = JointSpec::Mode;
using Space = StepSpec::Space;

bool IsUsable(const JointSpec& joint) {
  return std::isfinite(joint.kp) && std::isfinite(joint.kd) &&
         std::isfinite(joint.default_position) && std::isfinite(joint.action_scale) &&
         joint.lower_limit <= joint.upper_limit && joint.torque_limit >= 0 &&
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

Controller::Controller(ControllerSpec spec, const ControllerGraphs& graphs)
    : spec_(std::move(spec)),
      observe_(graphs.observe),
      act_(graphs.act),
      memory_size_(graphs.memory_size),
      shaped_at_(graphs.shaped_at),
      observation_size_(ObservationSize(spec_)),
      scratch_(std::max(observe_.ScratchSize(1), act_.ScratchSize(1))) {}

bool Controller::IsValid(const ControllerSpec& spec) {
  if (!HasUsableTool(spec) || !FeaturesFit(spec) || !(spec.period_s > 0) ||
      std::isinf(spec.period_s) || !(spec.action_clip > 0) || spec.action_size() == 0 ||
      !std::ranges::all_of(spec.joints, IsUsable) || spec.joint_input >= std::ssize(spec.inputs)) {
    return false;
  }
  const auto is_joint = [](const JointSpec& joint) { return joint.mode != Mode::kControl; };
  if (!std::ranges::is_partitioned(spec.joints, is_joint)) return false;
  if (spec.joint_input >= 0 && spec.inputs[spec.joint_input].size != spec.joint_count())
    return false;
  const auto has_its_order = [&spec](const InputSpec& input) {
    return input.order == InputSpec::Order::kOwn ||
           (input.order == InputSpec::Order::kJoints && input.size == spec.joint_count()) ||
           (input.order == InputSpec::Order::kJointsAndActuators &&
            input.size == std::ssize(spec.joints));
  };
  if (!std::ranges::all_of(spec.inputs, has_its_order)) return false;
  const StepSpec& steps = spec.steps;
  const bool has_usable_steps =
      steps.space == Space::kNone ||
      (spec.joint_input >= 0 && steps.rotation <= StepSpec::Rotation::kFree && steps.damping > 0 &&
       steps.max_lead > 0 &&
       (steps.space == Space::kJoints ||
        (steps.space == Space::kTool && !spec.tool.links.empty())));
  if (!has_usable_steps) return false;
  const ControllerGraphs graphs = DescribeController(spec);
  return graph::IsWellFormed(graphs.observe) && graph::IsWellFormed(graphs.act);
}

void Controller::SeekMotion(int step, std::span<float> memory) const {
  memory[kMotionStepAt] = static_cast<float>(step);
  const float* pose = &spec_.motion.rows[static_cast<size_t>(step) * spec_.motion.width];
  for (int i = 0; shaped_at_ >= 0 && i < spec_.joint_count(); ++i) {
    const JointSpec& joint = spec_.joints[i];
    if (joint.mode == Mode::kPosition && !joint.is_held)
      memory[shaped_at_ + i] = pose[i] - joint.default_position;
  }
}

void Controller::Observe(std::span<const float> inputs, std::span<float> memory,
                         std::span<float> observation, std::span<float> arm) {
  using graph::Port;
  observe_.Run({Port::In(inputs), Port::Out(memory), Port::Out(observation), Port::Out(arm)}, 1,
               scratch_);
}

void Controller::Act(std::span<float> action, std::span<float> memory, std::span<float> targets) {
  using graph::Port;
  act_.Run({{}, Port::Out(memory), {}, {}, Port::Out(action), Port::Out(targets)}, 1, scratch_);
}

}  // namespace landfall::policy
