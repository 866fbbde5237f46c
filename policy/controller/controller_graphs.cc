#include "policy/controller/controller_graphs.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "policy/controller/features.h"

namespace landfall::policy {
namespace {

using graph::Value;
using Mode = JointSpec::Mode;
using Space = StepSpec::Space;

// The features' memory comes first, so its size is needed before the rest is described.
int FeatureMemorySize(const ControllerSpec& spec) { return DescribeObserver(spec).memory_size; }

class ControllerWriter {
 public:
  explicit ControllerWriter(const ControllerSpec& spec)
      : spec_(spec),
        outputs_(static_cast<int>(spec.joints.size())),
        period_s_(static_cast<float>(spec.period_s)),
        is_shaped_(std::ranges::any_of(spec.joints, &JointSpec::is_shaped)),
        takes_steps_(spec.steps.space != Space::kNone),
        shaped_at_(FeatureMemorySize(spec)),
        stepped_at_(shaped_at_ + (is_shaped_ ? outputs_ : 0)),
        measured_at_(stepped_at_ + outputs_),
        has_begun_at_(measured_at_ + outputs_),
        graphs_(spec.tool) {}

  ControllerGraphs Describe() {
    graph::Builder& act = graphs_.act;
    const Value action = Within(act.Read(kActionPort, 0, spec_.action_size()), spec_.action_clip);
    act.Write(kActionPort, 0, action);
    DescribeFeatures(spec_, ObserveArm(), action, graphs_);
    const Value targets = Targets(action);
    act.Write(kTargetsPort, 0, is_shaped_ ? Shaped(targets) : targets);
    return {graphs_.observe.Finish(), act.Finish(), takes_steps_ ? has_begun_at_ + 1 : stepped_at_,
            is_shaped_ ? shaped_at_ : -1};
  }

 private:
  // A constant with a value for each joint and actuator.
  Value ByJoint(graph::Builder& builder,
                const std::function<float(const JointSpec&)>& value) const {
    std::vector<float> values(outputs_);
    std::ranges::transform(spec_.joints, values.begin(), value);
    return builder.Constant(values);
  }

  Value WithinLimits(const Value& targets) {
    return Clamp(
        targets,
        ByJoint(graphs_.act, [](const JointSpec& joint) { return joint.target_range().first; }),
        ByJoint(graphs_.act, [](const JointSpec& joint) { return joint.target_range().second; }));
  }

  ArmValues ObserveArm() {
    if (spec_.joint_input < 0 || (!takes_steps_ && spec_.tool.links.empty())) return {};
    graph::Builder& observe = graphs_.observe;
    const int joints = spec_.inputs[spec_.joint_input].size;
    ArmValues arm;
    arm.positions = graph::Join(
        {observe.Read(kInputsPort, InputStart(spec_, spec_.joint_input), joints),
         joints < outputs_ ? observe.Constant(std::vector<float>(outputs_ - joints)) : Value()});
    arm.tool = ToolPose(arm.positions);
    observe.Write(kArmPort, 0, arm.positions);
    observe.Write(kArmPort, 2 * outputs_, arm.tool);
    if (!takes_steps_) return arm;

    // Steps start from wherever the robot is.
    const Value has_begun = observe.Read(kMemoryPort, has_begun_at_, 1);
    arm.targets =
        Select(has_begun, observe.Read(kMemoryPort, stepped_at_, outputs_), arm.positions);
    arm.tool_target = ToolPose(arm.targets);
    observe.Write(kArmPort, outputs_, arm.targets);
    observe.Write(kArmPort, 2 * outputs_ + 7, arm.tool_target);
    observe.Write(kMemoryPort, stepped_at_,
                  graph::Join({arm.targets, arm.positions, Like(has_begun, 1)}));
    if (is_shaped_) {
      const Value is_position = ByJoint(observe, [](const JointSpec& joint) {
        return joint.mode == Mode::kPosition ? 1.0F : 0.0F;
      });
      const Value first =
          Select(is_position, arm.positions - ByJoint(observe, &JointSpec::default_position),
                 Like(has_begun, 0));
      observe.Write(kMemoryPort, shaped_at_,
                    Select(has_begun, observe.Read(kMemoryPort, shaped_at_, outputs_), first));
    }
    return arm;
  }

  // A target is for the end of the control step, so it takes the motion clip's next row.
  Value TargetsOfZeroAction() {
    graph::Builder& act = graphs_.act;
    const Value neutral = ByJoint(act, &JointSpec::neutral_target);
    if (!spec_.motion.offsets_targets) return neutral;
    std::vector<int> columns(outputs_);
    std::iota(columns.begin(), columns.begin() + spec_.joint_count(), 0);
    const Value follows = ByJoint(act, [](const JointSpec& joint) {
      return joint.mode == Mode::kPosition && !joint.is_held ? 1.0F : 0.0F;
    });
    return Select(follows, MotionValues(spec_.motion, columns, 1, act), neutral);
  }

  // The targets within the joints' limits, before the filter and the speed limit.
  Value Targets(const Value& action) {
    graph::Builder& act = graphs_.act;
    std::vector<int> actions = spec_.ActionsByJoint();
    std::vector<float> scales(outputs_);
    std::vector<float> is_stepped(outputs_);
    for (int i = 0; i < outputs_; ++i) {
      const JointSpec& joint = spec_.joints[i];
      const bool steps_alone =
          spec_.steps.space == Space::kJoints && joint.mode == Mode::kPosition && !joint.is_held;
      is_stepped[i] = steps_alone || spec_.IsMovedByTool(i) ? 1 : 0;
      scales[i] = actions[i] < 0 ? 0 : joint.action_scale;
      actions[i] = std::max(actions[i], 0);
    }
    const Value scaled = action.Pick(actions) * act.Constant(scales);
    const Value direct = TargetsOfZeroAction() + scaled;
    if (!takes_steps_) return WithinLimits(direct);

    Value stepped = act.Read(kMemoryPort, stepped_at_, outputs_);
    if (spec_.steps.space == Space::kTool) stepped = stepped + ToolStep(action, stepped);
    const Value measured = act.Read(kMemoryPort, measured_at_, outputs_);
    const float lead = spec_.steps.max_lead;
    const Value targets =
        WithinLimits(Select(act.Constant(is_stepped),
                            Clamp(stepped + scaled, measured - lead, measured + lead), direct));
    act.Write(kMemoryPort, stepped_at_, targets);
    return targets;
  }

  // The tool's translation that an action asks for, followed by its rotation unless the orientation
  // is free.
  Value ToolMotion(const Value& action, const Value& stepped) {
    const StepSpec& steps = spec_.steps;
    const Value shift = action.Slice(0, 3) * steps.tool_step_m;
    if (steps.rotation == StepSpec::Rotation::kFree) return shift;
    if (steps.rotation == StepSpec::Rotation::kSteps)
      return graph::Join({shift, action.Slice(3, 3) * steps.tool_step_rad});
    std::vector<float> default_pose(outputs_);
    std::ranges::transform(spec_.joints, default_pose.begin(), &JointSpec::default_position);
    const Value held = graphs_.act.Constant(Chain(spec_.tool, default_pose).tool().orientation);
    return graph::Join(
        {shift, Within(Turn(ToolPose(stepped).Slice(3, 4), held), steps.tool_step_rad)});
  }

  // The change of each joint's target that moves the tool as the action asks.
  Value ToolStep(const Value& action, const Value& stepped) {
    graph::Builder& act = graphs_.act;
    const std::vector<ToolSpec::Link>& links = spec_.tool.links;
    std::vector<int> joints(links.size());
    std::vector<float> most(links.size());
    // A joint outside the chain takes the zero that follows the links' changes.
    std::vector<int> link_of(outputs_, static_cast<int>(links.size()));
    for (int i = 0; i < std::ssize(links); ++i) {
      joints[i] = links[i].joint;
      most[i] = spec_.joints[joints[i]].speed_limit * period_s_;
      link_of[joints[i]] = i;
    }
    const Value motion = ToolMotion(action, stepped);
    // Redundant joints drift towards the default pose.
    const float posture = std::ssize(links) > motion.width ? kPostureRate * period_s_ : 0;
    const Value wish =
        (ByJoint(act, &JointSpec::default_position) - stepped).Pick(joints) * posture;
    const Value change = act.Add({.op = graph::Op::kToolStep, .values = {spec_.steps.damping}},
                                 {stepped, motion, wish});
    // All joints slow down together, which keeps the direction.
    const Value excess = Max(graph::Join({Like(change, 1), Abs(change) / act.Constant(most)}));
    return graph::Join({change / excess, Like(change, 0)}).Pick(link_of);
  }

  // Applies the low-pass filter and the speed limit. The memory has the last targets, less the
  // neutral ones.
  Value Shaped(const Value& targets) {
    graph::Builder& act = graphs_.act;
    const Value neutral = ByJoint(act, &JointSpec::neutral_target);
    const Value last = act.Read(kMemoryPort, shaped_at_, outputs_);
    const auto most = [this](const JointSpec& joint) {
      return joint.mode == Mode::kPosition ? joint.speed_limit * period_s_
                                           : std::numeric_limits<float>::infinity();
    };
    const Value change = ByJoint(act, [](const JointSpec& joint) { return 1 - joint.smoothing; }) *
                         (targets - neutral - last);
    const Value next =
        last + Clamp(change, ByJoint(act, [&most](const JointSpec& joint) { return -most(joint); }),
                     ByJoint(act, most));
    act.Write(kMemoryPort, shaped_at_, next);
    return WithinLimits(neutral + next);
  }

  const ControllerSpec& spec_;
  int outputs_;
  float period_s_;
  bool is_shaped_;
  bool takes_steps_;
  // Offsets in the memory. The first is that of the last shaped targets. The others are used only
  // for steps: the targets before shaping, the last measured positions, and a flag that is 1 once
  // those have been set.
  int shaped_at_;
  int stepped_at_;
  int measured_at_;
  int has_begun_at_;
  StepGraphs graphs_;
};

}  // namespace

ControllerGraphs DescribeController(const ControllerSpec& spec) {
  return ControllerWriter(spec).Describe();
}

ControllerGraphs DescribeObserver(const ControllerSpec& spec) {
  StepGraphs graphs(spec.tool);
  const auto outputs = static_cast<int>(spec.joints.size());
  const Value all = graphs.observe.Read(kArmPort, 0, ArmSize(spec));
  const ArmValues arm{all.Slice(0, outputs), all.Slice(outputs, outputs), all.Slice(2 * outputs, 7),
                      all.Slice(2 * outputs + 7, 7)};
  DescribeFeatures(spec, arm, graphs.act.Read(kActionPort, 0, spec.action_size()), graphs);
  return {graphs.observe.Finish(), graphs.act.Finish(), graphs.memory_size};
}

}  // namespace landfall::policy
