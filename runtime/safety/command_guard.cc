#include "runtime/safety/command_guard.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/safety/workspace.h"

namespace landfall::runtime {
namespace {

// The tolerance on a quaternion's length allows for values that were typed with two digits.
constexpr float kLengthTolerance = 0.02;
constexpr double kReportIntervalS = 1;

float LengthOf(std::span<const float> quaternion) {
  return std::hypot(std::hypot(quaternion[0], quaternion[1]), quaternion[2], quaternion[3]);
}

}  // namespace

CommandGuard::CommandGuard(const policy::ControllerSpec& controller, const policy::SafetySpec& spec)
    : controller_(controller),
      spec_(spec),
      given_(spec.command_low.size()),
      allowed_(given_.size()),
      scratch_positions_(controller.joints.size()) {}

void CommandGuard::Clamp(size_t first, size_t size, Finding& finding) {
  for (size_t i = first; i < first + size; ++i) {
    allowed_[i] = std::clamp(given_[i], spec_.command_low[i], spec_.command_high[i]);
    if (allowed_[i] != given_[i])
      finding.Raise(
          "command",
          "value %zu of the command is %.3g, and was clamped to the trained range of %.3g to %.3g",
          i, given_[i], spec_.command_low[i], spec_.command_high[i]);
  }
}

void CommandGuard::CheckGoal(const policy::CommandSpec& spec, size_t first, Finding& finding) {
  const std::span<const float> goal = std::span(given_).subspan(first, spec.size);
  const char* outcome = has_command_ ? "ignored" : "refused";
  if (const float length = goal.size() >= 4 ? LengthOf(goal.last(4)) : 1;
      std::abs(length - 1) > kLengthTolerance)
    finding.Raise("command", "the goal is %s: its quaternion, w x y z, has a length of %.3f, not 1",
                  outcome, length);
  if (spec.kind == policy::CommandSpec::Kind::kHeading &&
      (goal[0] < spec_.command_low[first] || goal[0] > spec_.command_high[first]))
    finding.Raise(
        "command",
        "the heading is %s: it is %.3f rad, outside the trained range of %.3f to %.3f rad", outcome,
        goal[0], spec_.command_low[first], spec_.command_high[first]);
  for (size_t i = 0; spec.kind == policy::CommandSpec::Kind::kOrientation && i < goal.size(); ++i) {
    const float value = goal[0] < 0 ? -goal[i] : goal[i];
    if (value < spec_.command_low[first + i] || value > spec_.command_high[first + i])
      finding.Raise(
          "command",
          "the orientation is %s: its %c is %.3f, outside the trained range of %.3f to %.3f",
          outcome, "wxyz"[i], value, spec_.command_low[first + i], spec_.command_high[first + i]);
  }
  if (spec.kind != policy::CommandSpec::Kind::kGoal) return;
  if (has_command_ && spec.longest_step_m > 0) {
    const float* last = &allowed_[first];
    if (const float step_m = std::hypot(goal[0] - last[0], goal[1] - last[1], goal[2] - last[2]);
        step_m > spec.longest_step_m)
      finding.Raise("command",
                    "the goal is ignored: it is %.3f m from the last one; the limit is %.3f m",
                    step_m, spec.longest_step_m);
    return;
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    const float low = spec_.command_low[first + axis];
    const float high = spec_.command_high[first + axis];
    if (goal[axis] < low || goal[axis] > high)
      finding.Raise("command",
                    "the goal is %s: its %c is %.3f m, outside the trained range of %.3f to %.3f m",
                    outcome, "xyz"[axis], goal[axis], low, high);
  }
  if (finding.is_raised() || spec.joint_offset == 0) return;
  if (const auto [distance, axis] = OutsideWorkspace(spec_, {goal[0], goal[1], goal[2]});
      distance > 0) {
    finding.Raise(
        "command", "the goal is %s: its %c is %.3f m, outside the workspace's %.3f to %.3f m",
        outcome, "xyz"[axis], goal[axis], spec_.workspace_low[axis], spec_.workspace_high[axis]);
    return;
  }
  const Reach reach =
      ReachOf(controller_, spec_.arm_shapes, spec.joint_offset, goal, scratch_positions_);
  if (reach == Reach::kColliding) {
    finding.Raise("command",
                  "the goal is %s: with its tool at %.3f, %.3f, %.3f%s, the arm would touch itself "
                  "or its surroundings",
                  outcome, goal[0], goal[1], goal[2],
                  goal.size() == 7 ? " in that orientation" : "");
  } else if (reach == Reach::kOutOfReach) {
    finding.Raise("command",
                  "the goal is %s: the tool cannot have %s %.3f, %.3f, %.3f with the joints within "
                  "%.2g rad of the default pose; training had only goals within that reach",
                  outcome, goal.size() == 7 ? "that orientation at" : "the position", goal[0],
                  goal[1], goal[2], spec.joint_offset);
  }
}

void CommandGuard::Take(std::span<const float> given, Finding& warning, Finding& stop) {
  since_warning_s_ += controller_.period_s;
  if (given.empty() || (has_command_ && std::ranges::equal(given, given_))) return;
  std::ranges::copy(given, given_.begin());
  Finding correction;
  size_t first = 0;
  for (const policy::CommandSpec& spec : spec_.commands) {
    const size_t start = std::exchange(first, first + spec.size);
    if (spec.kind == policy::CommandSpec::Kind::kVelocity) {
      Clamp(start, spec.size, correction);
      continue;
    }
    Finding refusal;
    CheckGoal(spec, start, refusal);
    if (refusal.is_raised()) {
      (has_command_ ? correction : stop).Raise("command", "%s", refusal.message());
    } else {
      std::ranges::copy(given.subspan(start, spec.size), &allowed_[start]);
    }
  }
  has_command_ = true;
  const bool begins = !std::exchange(was_corrected_, correction.is_raised());
  if (!correction.is_raised() || !(begins || since_warning_s_ >= kReportIntervalS)) return;
  warning.Raise("command", "%s", correction.message());
  since_warning_s_ = 0;
}

}  // namespace landfall::runtime
