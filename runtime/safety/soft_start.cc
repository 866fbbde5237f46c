#include "runtime/safety/soft_start.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "policy/graph/chain.h"
#include "runtime/safety/collision.h"
#include "runtime/safety/workspace.h"

namespace landfall::runtime {
namespace {

using policy::JointSpec;
using std::numbers::pi;

// The highest speed of a joint during the soft start, in rad/s or m/s.
constexpr float kStartingSpeed = 1;
constexpr double kSwayS = 2;
constexpr double kSwayHz = 0.75;
constexpr float kLargestSwayRad = 0.1;
constexpr float kAnyTiltRad = 3.14;
constexpr int kPathSamples = 50;
// The kinematics know only the tool's point, and a hand that turns reaches this far below it.
constexpr float kHandClearanceM = 0.15;
constexpr float kPathToleranceM = 0.01;

}  // namespace

std::vector<size_t> ArmJoints(const policy::ControllerSpec& controller,
                              const policy::SafetySpec& spec) {
  std::vector<size_t> joints;
  for (size_t i = 0; !spec.floats && i < controller.joints.size(); ++i) {
    const JointSpec& joint = controller.joints[i];
    const bool moves_tool = std::ranges::count(controller.tool.links, static_cast<int>(i),
                                               &policy::ToolSpec::Link::joint) > 0;
    // A trajectory does not say which joints are fingers, and it is meant to touch nothing.
    const bool plays_trajectory = controller.features.empty();
    if (joint.mode == JointSpec::Mode::kPosition &&
        (moves_tool || plays_trajectory || std::isfinite(joint.acceleration_limit)))
      joints.push_back(i);
  }
  return joints;
}

SoftStart::SoftStart(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
                     float limit_scale)
    : controller_(controller),
      spec_(spec),
      scale_(limit_scale),
      arm_joints_(ArmJoints(controller, spec)),
      start_(controller.joints.size()),
      scratch_positions_(start_.size()) {
  if (spec.sway.empty() || spec.soft_start_s == 0) return;
  sway_s_ = kSwayS;
  // The sway is as large as the joints' speed limits allow. Their speeds are measured on a sway of
  // 1 rad, and then scaled.
  constexpr double kStepS = 0.01;
  sway_rad_ = 1;
  float largest = kLargestSwayRad;
  for (size_t i = 0; i < start_.size(); ++i) {
    for (int step = 0; step < static_cast<int>(kSwayS / kStepS); ++step) {
      const double speed =
          std::abs(SwayOffset(i, (step + 1) * kStepS) - SwayOffset(i, step * kStepS)) / kStepS;
      if (speed > 0) largest = std::min(largest, static_cast<float>(0.9 * SpeedOf(i) / speed));
    }
  }
  sway_rad_ = largest;
}

float SoftStart::SpeedOf(size_t index) const {
  return std::min(kStartingSpeed, scale_ * controller_.joints[index].speed_limit);
}

void SoftStart::Plan(std::span<const float> positions) {
  move_s_ = std::max<double>(spec_.soft_start_s - sway_s_, std::min(spec_.soft_start_s, 1.0F));
  for (size_t i = 0; i < start_.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    start_[i] = joint.mode == JointSpec::Mode::kPosition ? positions[i] : joint.neutral_target();
    // The move is a smoothstep, whose peak speed is 1.5 times its mean speed.
    if (spec_.soft_start_s > 0)
      move_s_ = std::max(move_s_, 1.5 * std::abs(joint.neutral_target() - start_[i]) / SpeedOf(i));
  }
}

policy::Chain SoftStart::ArmAt(float share) {
  for (size_t i = 0; i < start_.size(); ++i)
    scratch_positions_[i] = std::lerp(start_[i], controller_.joints[i].neutral_target(), share);
  return {controller_.tool, scratch_positions_};
}

// Without a soft start, the policy's first targets lie around the default pose, wherever the joints
// are. That does not hold for steps from the measured pose, or for a policy that starts lying down.
void SoftStart::CheckLeap(Finding& stop) const {
  const bool starts_upright = spec_.max_tilt_rad > 0 && spec_.max_tilt_rad < kAnyTiltRad;
  if (spec_.soft_start_s > 0 || !spec_.floats || !starts_upright || controller_.features.empty() ||
      controller_.steps.space == policy::StepSpec::Space::kJoints)
    return;
  for (size_t i = 0; i < start_.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    const float allowed = spec_.max_start_offset / (joint.is_held ? 1.0F : 2.0F);
    if (std::abs(start_[i] - joint.neutral_target()) > allowed)
      stop.Raise("start_pose",
                 "%s is at %.2f, more than %.2g from its starting position of %.2f, and this robot "
                 "has no soft start; move the joint closer first",
                 joint.name.c_str(), start_[i], allowed, joint.default_position);
  }
}

// A joint with no range passes the rule `position` even if its encoder is a whole turn off.
void SoftStart::CheckTurns(Finding& stop) const {
  for (size_t i = 0; i < start_.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    if (std::isinf(joint.upper_limit - joint.lower_limit) &&
        std::abs(start_[i] - joint.neutral_target()) > pi)
      stop.Raise("start_pose",
                 "%s is at %.2f, over half a turn from its starting position of %.2f; check "
                 "whether its reading is a whole turn off",
                 joint.name.c_str(), start_[i], joint.default_position);
  }
}

// An arm without power may rest on itself or on the table, so the path may begin in contact.
void SoftStart::CheckContacts(Finding& stop) {
  const policy::Chain start = ArmAt(0);
  for (int point = 0; point < kPathSamples; ++point) {
    const policy::Chain arm = ArmAt(static_cast<float>(point) / kPathSamples);
    if (PressesOn(spec_.arm_shapes, start, arm)) {
      const policy::Vector tool = arm.tool().position;
      return stop.Raise(
          "start_pose",
          "on the path to the default pose, the arm would touch itself or its "
          "surroundings, with its tool at %.3f, %.3f, %.3f; move the arm closer first",
          tool[0], tool[1], tool[2]);
    }
  }
}

void SoftStart::CheckPath(Finding& stop) {
  CheckTurns(stop);
  CheckLeap(stop);
  for (const size_t i : arm_joints_) {
    const JointSpec& joint = controller_.joints[i];
    if (std::abs(start_[i] - joint.default_position) > spec_.max_start_offset)
      stop.Raise("start_pose",
                 "%s is at %.2f, more than %.2g from its starting position of %.2f, and the path "
                 "there may not be clear; move the arm closer first",
                 joint.name.c_str(), start_[i], spec_.max_start_offset, joint.default_position);
  }
  if (controller_.tool.links.empty() || move_s_ == 0) return;
  const policy::Vector first = ArmAt(0).tool().position;
  const policy::Vector last = ArmAt(1).tool().position;
  const float lowest =
      std::min({first[2], last[2], spec_.workspace_low[2] + kHandClearanceM}) - kPathToleranceM;
  // The path may lead the tool back into the workspace, but never farther out of it.
  float allowed = OutsideWorkspace(spec_, first).distance;
  for (int point = 1; point < kPathSamples; ++point) {
    const policy::Vector tool = ArmAt(static_cast<float>(point) / kPathSamples).tool().position;
    const float outside = OutsideWorkspace(spec_, tool).distance;
    if (tool[2] < lowest || outside > (allowed > 0 ? allowed + kPathToleranceM : 0))
      stop.Raise("start_pose",
                 "the path to the default pose takes the tool through %.3f, %.3f, %.3f, which is "
                 "outside the workspace or too near its floor; move the arm closer first",
                 tool[0], tool[1], tool[2]);
    allowed = std::min(allowed, outside);
  }
  CheckContacts(stop);
}

float SoftStart::SwayOffset(size_t index, double elapsed_s) const {
  const double envelope = std::sin(pi * elapsed_s / kSwayS);
  double offset = 0;
  // The axes are a third of a cycle apart, so that none can pass for another.
  for (size_t axis = 0; axis < 3; ++axis)
    offset += spec_.sway[axis * start_.size() + index] *
              std::sin(2 * pi * (kSwayHz * elapsed_s + static_cast<double>(axis) / 3));
  return static_cast<float>(sway_rad_ * envelope * offset);
}

float SoftStart::Eased(size_t index, float target, double elapsed_s) const {
  const JointSpec& joint = controller_.joints[index];
  if (!joint.is_held || joint.mode != JointSpec::Mode::kPosition) return target;
  const auto reach = static_cast<float>(SpeedOf(index) * std::max(0.0, elapsed_s));
  return std::clamp(target, start_[index] - reach, start_[index] + reach);
}

float SoftStart::Target(size_t index, double elapsed_s) const {
  const float end = controller_.joints[index].neutral_target();
  if (elapsed_s >= move_s_) return end + (sway_s_ > 0 ? SwayOffset(index, elapsed_s - move_s_) : 0);
  const auto done = static_cast<float>(elapsed_s / move_s_);
  return std::lerp(start_[index], end, done * done * (3 - 2 * done));
}

}  // namespace landfall::runtime
