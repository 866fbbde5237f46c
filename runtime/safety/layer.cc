#include "runtime/safety/layer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "policy/controller/features.h"
#include "policy/graph/chain.h"
#include "runtime/safety/workspace.h"

namespace landfall::runtime {
namespace {

using policy::JointSpec;

constexpr double kLongestBlankS = 2;
// The servos hold their targets through a stall, which does less harm than going limp. So one step
// in ten seconds may be up to twice as late as the limit, and only a longer stall stops at once.
constexpr double kStallIntervalS = 10;
constexpr double kLongestStallS = 0.25;
constexpr double kRateTimeConstantS = 0.4;
constexpr double kBlockedS = 0.5;
// A stop releases a joint that has been blocked for this long, which one bad reading cannot feign.
constexpr double kJammedS = 0.1;
constexpr float kBlockedSpeed = 0.05;
constexpr double kDegrees = 180 / std::numbers::pi;

// A robot with gravity compensation can wait longer with its motors off. Any other robot sinks
// while it waits.
int ReadingsToCheck(const policy::ControllerSpec& controller) {
  const bool can_wait = std::ranges::any_of(controller.joints, &JointSpec::compensates_gravity);
  return static_cast<int>(
      std::clamp((can_wait ? 0.3 : 0.04) / controller.period_s + 1.5, 3.0, 1e6));
}

}  // namespace

SafetyLayer::SafetyLayer(policy::ControllerSpec controller, policy::SafetySpec spec,
                         float limit_scale, Use use)
    : controller_(std::move(controller)),
      spec_(std::move(spec)),
      scale_(limit_scale),
      use_(use),
      readings_to_check_(use == Use::kEpisode ? 1 : ReadingsToCheck(controller_)),
      arm_joints_(ArmJoints(controller_, spec_)),
      readings_(controller_, spec_),
      guard_(controller_, spec_),
      course_(controller_, spec_),
      soft_start_(controller_, spec_, limit_scale),
      rest_(controller_, spec_),
      servos_(controller_, spec_, limit_scale),
      blocked_s_(controller_.joints.size()) {
  Reset();
}

void SafetyLayer::Reset() {
  phase_ = LANDFALL_PHASE_CHECKING;
  for (Finding* finding : {&stop_, &finish_, &warning_, &next_warning_}) finding->Clear();
  readings_.Reset();
  guard_.Reset();
  course_.Reset();
  blank_readings_ = good_readings_ = 0;
  running_s_ = 0;
  was_in_workspace_ = false;
  stalled_at_s_ = -std::numeric_limits<double>::infinity();
  mean_period_s_ = controller_.period_s;
  std::ranges::fill(blocked_s_, 0);
}

LandfallPhase SafetyLayer::phase() const {
  if (stop_.is_raised()) return LANDFALL_PHASE_STOPPED;
  return is_resting() && rest_.stage() == Rest::Stage::kBalancing ? LANDFALL_PHASE_BALANCING
                                                                  : phase_;
}

bool SafetyLayer::needs_targets() const {
  return !stop_.is_raised() &&
         (phase_ == LANDFALL_PHASE_RUNNING || (is_resting() && rest_.needs_policy()));
}

std::span<const float> SafetyLayer::command() const {
  return is_resting() ? rest_.command() : guard_.command();
}

void SafetyLayer::DrawGoalNear(std::span<float> inputs) const {
  if (!is_resting()) return;
  for (const policy::GoalInput& goal : spec_.goal_inputs) {
    for (float& value : inputs.subspan(policy::InputStart(controller_, goal.input),
                                       controller_.inputs[goal.input].size))
      value *= rest_.share_of_way();
  }
}

void SafetyLayer::Watch(double time_s, const Measured& measured) {
  warning_ = std::exchange(next_warning_, {});
  if (stop_.is_raised()) return;
  const bool is_powered = phase_ != LANDFALL_PHASE_CHECKING;
  if (!is_powered && use_ != Use::kEpisode && readings_.AreBlank(measured)) {
    good_readings_ = 0;
    if (++blank_readings_ * controller_.period_s > kLongestBlankS)
      stop_.Raise("frozen", "the readings have been all zeros for %.0f s; is the robot connected?",
                  kLongestBlankS);
    if (finish_.is_raised()) BeginRest(measured);
    return;
  }
  if (is_powered) WatchClock(time_s);
  time_s_ = time_s;
  WatchJoints(measured);
  WatchTilt(measured.quaternion);
  const bool motors_follow = is_powered && use_ != Use::kDryRun;
  readings_.Watch(time_s, measured, motors_follow ? servos_.targets() : std::span<const float>(),
                  stop_, finish_);
  WatchTool(measured.positions);
  if (motors_follow && phase_ == LANDFALL_PHASE_RUNNING) WatchCourse(measured);
  if (motors_follow) WatchForBlocking(measured);
  if (!is_resting()) guard_.Take(measured.command, warning_, stop_);
  WatchGoalInputs(measured.inputs);
  if (!stop_.is_raised()) Advance(measured);
}

void SafetyLayer::Advance(const Measured& measured) {
  if (is_resting()) {
    rest_.Advance(measured);
    if (rest_.stage() == Rest::Stage::kDone) stop_ = finish_;
    return;
  }
  if (finish_.is_raised()) return BeginRest(measured);
  if (phase_ == LANDFALL_PHASE_CHECKING && ++good_readings_ >= readings_to_check_) {
    soft_start_.Plan(measured.positions);
    if (use_ != Use::kEpisode) soft_start_.CheckPath(use_ == Use::kRobot ? stop_ : warning_);
    if (stop_.is_raised()) return;
    servos_.Begin(measured.positions);
    powered_at_s_ = time_s_;
    phase_ = LANDFALL_PHASE_SOFT_START;
  }
  if (phase_ == LANDFALL_PHASE_SOFT_START &&
      (use_ == Use::kEpisode || time_s_ - powered_at_s_ >= soft_start_.duration_s()))
    phase_ = LANDFALL_PHASE_RUNNING;
  if (phase_ == LANDFALL_PHASE_RUNNING) running_s_ += controller_.period_s;
}

void SafetyLayer::BeginRest(const Measured& measured) {
  // For a fixed base, the stop itself is gentle: it brakes and holds.
  if (!spec_.floats || phase_ == LANDFALL_PHASE_CHECKING || use_ != Use::kRobot) {
    stop_ = finish_;
    return;
  }
  // A trajectory has no policy that could slow the robot down.
  rest_.Begin(controller_.features.empty() ? 0 : running_s_, guard_.command(), servos_.targets(),
              measured);
  phase_ = LANDFALL_PHASE_COMING_TO_REST;
}

bool SafetyLayer::ToleratesStall(double time_s, double age_s) {
  const double tolerated_s = 2 * spec_.step_timeout_s;
  if (time_s - stalled_at_s_ > kStallIntervalS) stalled_at_s_ = time_s;
  // One stall can make a step late and the readings of the next few steps too.
  return phase_ != LANDFALL_PHASE_CHECKING && age_s >= 0 && age_s <= tolerated_s &&
         time_s - stalled_at_s_ <= spec_.step_timeout_s;
}

void SafetyLayer::NoteLateReading(double time_s, const char* name, double age_s) {
  (ToleratesStall(time_s, age_s) ? next_warning_ : stop_)
      .Raise("late_input", "%s is %.1f ms old; the limit is %.1f ms", name, 1000 * age_s,
             1000 * spec_.step_timeout_s);
}

void SafetyLayer::WatchClock(double time_s) {
  const double elapsed_s = time_s - time_s_;
  if (!(elapsed_s >= 0 && elapsed_s <= spec_.step_timeout_s)) {
    const bool is_short = elapsed_s >= 0 && elapsed_s <= kLongestStallS;
    Finding& finding = ToleratesStall(time_s, elapsed_s) ? warning_ : is_short ? finish_ : stop_;
    finding.Raise("late_step",
                  "a step came %.1f ms after the last one; the allowed range is 0 to %.1f ms",
                  1000 * elapsed_s, 1000 * spec_.step_timeout_s);
  }
  // The mean rate has to be right too, because a policy's clock, filters and speed limits all count
  // in control periods.
  mean_period_s_ += std::min(0.05, controller_.period_s / kRateTimeConstantS) *
                    (std::min(elapsed_s, 2 * controller_.period_s) - mean_period_s_);
  if (std::abs(mean_period_s_ / controller_.period_s - 1) > 0.25)
    stop_.Raise("wrong_rate", "steps come every %.1f ms, but the control period is %.1f ms",
                1000 * elapsed_s, 1000 * controller_.period_s);
}

void SafetyLayer::WatchJoints(const Measured& measured) {
  for (size_t i = 0; i < measured.positions.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    const float position = measured.positions[i];
    const float margin = PositionMargin(joint);
    if (position < joint.lower_limit - margin || position > joint.upper_limit + margin)
      stop_.Raise("position",
                  "%s is at %.3f, outside its range of %.3f to %.3f; check the joints' order, "
                  "signs and units",
                  joint.name.c_str(), position, joint.lower_limit, joint.upper_limit);
    if (std::abs(measured.velocities[i]) > HighestSpeed(joint))
      stop_.Raise("speed", "%s moves at %.2f, far over its speed limit of %.2f (rad/s or m/s)",
                  joint.name.c_str(), measured.velocities[i], joint.speed_limit);
  }
}

void SafetyLayer::WatchTilt(std::span<const float> quaternion) {
  const std::span<const float> q = quaternion;
  if (q.empty()) return;
  const float length = std::hypot(std::hypot(q[0], q[1]), q[2], q[3]);
  if (std::abs(length * length - 1) > 0.1F) {
    stop_.Raise("bad_orientation", "base_quat has a length of %.3f, not 1", length);
    return;
  }
  const policy::Vector up =
      policy::Rotated({q[0] / length, q[1] / length, q[2] / length, q[3] / length}, spec_.up);
  const double tilt = std::atan2(std::hypot(up[0], up[1]), up[2]);
  if (spec_.max_tilt_rad > 0 && tilt > spec_.max_tilt_rad)
    stop_.Raise("tilt", "the base is tilted by %.0f degrees, over the limit of %.0f%s",
                kDegrees * tilt, kDegrees * spec_.max_tilt_rad,
                phase_ == LANDFALL_PHASE_CHECKING
                    ? "; is base_quat in the order x y z w, and not w x y z?"
                    : "");
}

void SafetyLayer::WatchTool(std::span<const float> positions) {
  if (controller_.tool.links.empty()) return;
  const policy::Vector tool = policy::Chain(controller_.tool, positions).tool().position;
  const auto [distance, axis] = OutsideWorkspace(spec_, tool);
  const bool may_return = phase_ < LANDFALL_PHASE_RUNNING && spec_.soft_start_s > 0;
  // In a dry run, someone is moving the arm by hand, and nothing needs stopping.
  const bool is_dry = use_ == Use::kDryRun;
  if (distance > 0 && (was_in_workspace_ || !(may_return || is_dry)))
    (is_dry ? warning_ : stop_)
        .Raise("workspace", "the tool is at %c = %.3f m, outside the workspace's %.3f to %.3f m",
               "xyz"[axis], tool[axis], spec_.workspace_low[axis], spec_.workspace_high[axis]);
  was_in_workspace_ = (was_in_workspace_ && !is_dry) || distance == 0;
}

void SafetyLayer::WatchCourse(const Measured& measured) {
  if (stop_.is_raised() || !course_.IsAboutToCollide(measured)) return;
  const policy::Vector tool = policy::Chain(controller_.tool, measured.positions).tool().position;
  stop_.Raise("collision",
              "the arm was about to touch itself or its surroundings, with its tool at %.3f, %.3f, "
              "%.3f",
              tool[0], tool[1], tool[2]);
  for (const size_t i : arm_joints_) servos_.Halt(i);
}

// The policy that would bring the robot to rest reads this input too, so the robot stops at once.
void SafetyLayer::WatchGoalInputs(std::span<const float> inputs) {
  for (const auto& [index, longest] : spec_.goal_inputs) {
    const policy::InputSpec& input = controller_.inputs[index];
    const auto values = inputs.subspan(policy::InputStart(controller_, index), input.size);
    const float length =
        std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
    if (length > longest)
      stop_.Raise("command", "the goal is too far: %s has a length of %.3g, and the limit is %.3g",
                  input.name.c_str(), length, longest);
  }
}

void SafetyLayer::WatchForBlocking(const Measured& measured) {
  for (const size_t i : arm_joints_) {
    const JointSpec& joint = controller_.joints[i];
    const float torque = joint.kp * std::abs(servos_.targets()[i] - measured.positions[i]);
    const bool is_blocked = torque > 0.9F * scale_ * joint.torque_limit &&
                            std::abs(measured.velocities[i]) < kBlockedSpeed;
    blocked_s_[i] = is_blocked ? blocked_s_[i] + controller_.period_s : 0;
    if (blocked_s_[i] >= kBlockedS)
      stop_.Raise("blocked", "%s has pushed at its torque limit for %.1f s without moving",
                  joint.name.c_str(), kBlockedS);
  }
}

void SafetyLayer::Command(std::span<const float> targets, const Measured& measured,
                          std::span<LandfallMotorCommand> commands) {
  for (size_t i = 0; needs_targets() && i < targets.size(); ++i) {
    if (!std::isfinite(targets[i]))
      stop_.Raise("not_finite", "the target of %s is not a finite number",
                  controller_.joints[i].name.c_str());
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    // While the readings are checked after a reset, an arm goes on holding.
    if (stop_.is_raised() || phase_ == LANDFALL_PHASE_CHECKING) {
      if (std::exchange(blocked_s_[i], 0) > kJammedS) servos_.Release(i);
      commands[i] = servos_.Stop(i);
      continue;
    }
    const double powered_s = time_s_ - powered_at_s_;
    const float wanted = !needs_targets()        ? servos_.targets()[i]
                         : use_ == Use::kEpisode ? targets[i]
                                                 : soft_start_.Eased(i, targets[i], powered_s);
    if (is_resting()) {
      commands[i] = servos_.Follow(i, rest_.Target(i, wanted), measured);
      commands[i].kp *= rest_.stiffness();
      commands[i].kd *= rest_.damping();
    } else {
      commands[i] =
          servos_.Follow(i, needs_targets() ? wanted : soft_start_.Target(i, powered_s), measured);
    }
  }
}

}  // namespace landfall::runtime
