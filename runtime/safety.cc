#include "runtime/safety.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/policy/chain.h"

namespace landfall::runtime {
namespace {

using policy::JointSpec;
using Mode = JointSpec::Mode;

// In rad/s or m/s.
constexpr float kStartingSpeed = 1;
constexpr float kBrakingS = 0.25;
constexpr float kBlockedS = 0.5;
constexpr float kBlockedSpeed = 0.05;
constexpr double kDegrees = 180 / std::numbers::pi;

float Within(float value, float limit) { return std::clamp(value, -limit, limit); }

std::vector<size_t> ArmJoints(const policy::ControllerSpec& controller) {
  std::vector<size_t> joints;
  for (size_t i = 0; i < controller.joints.size(); ++i) {
    const JointSpec& joint = controller.joints[i];
    const bool moves_tool = std::ranges::count(controller.tool.links, static_cast<int>(i),
                                               &policy::ToolSpec::Link::joint) > 0;
    if (joint.mode == Mode::kPosition && (moves_tool || std::isfinite(joint.acceleration_limit)))
      joints.push_back(i);
  }
  return joints;
}

}  // namespace

SafetyLayer::SafetyLayer(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
                         float limit_scale)
    : controller_(controller),
      spec_(spec),
      scale_(limit_scale),
      period_s_(static_cast<float>(controller.period_s)),
      arm_joints_(spec.floats ? std::vector<size_t>() : ArmJoints(controller)),
      motions_(controller.joints.size()) {}

void SafetyLayer::Reset() {
  state_ = LANDFALL_STATE_STARTING;
  reason_ = "";
  message_[0] = 0;
  has_begun_ = false;
  was_in_workspace_ = false;
}

void SafetyLayer::Watch(double time_s, const Measured& measured) {
  if (state_ == LANDFALL_STATE_STOPPED) return;
  if (has_begun_) WatchClock(time_s);
  WatchJoints(measured);
  WatchPose(measured);
  WatchCommand(measured);
  if (has_begun_) WatchForBlocking(measured);
  if (state_ == LANDFALL_STATE_STOPPED) return;
  if (!has_begun_) Begin(time_s, measured);
  time_s_ = time_s;
  if (time_s - start_s_ >= soft_start_s_) state_ = LANDFALL_STATE_RUNNING;
}

void SafetyLayer::WatchClock(double time_s) {
  const double elapsed_s = time_s - time_s_;
  if (!(elapsed_s >= 0 && elapsed_s <= spec_.step_timeout_s))
    Stop("late_step", "a step came %.1f ms after the last; the limit is 0 to %.1f",
         1000 * elapsed_s, 1000 * spec_.step_timeout_s);
  // A policy's clock, filters and speed limits all count in periods.
  mean_period_s_ += 0.05 * (std::min(elapsed_s, 2 * controller_.period_s) - mean_period_s_);
  if (std::abs(mean_period_s_ / controller_.period_s - 1) > 0.25)
    Stop("wrong_rate", "steps come every %.1f ms, and the period is %.1f ms", 1000 * elapsed_s,
         1000 * controller_.period_s);
}

void SafetyLayer::WatchJoints(const Measured& measured) {
  for (size_t i = 0; i < measured.positions.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    const float position = measured.positions[i];
    // The margins leave room for stops that give, offsets and noise.
    const float margin = std::min(0.15F, 0.1F * (joint.upper_limit - joint.lower_limit));
    if (position < joint.lower_limit - margin || position > joint.upper_limit + margin)
      Stop("position",
           "%s is at %.3f, outside %.3f to %.3f; check the joints' order, signs and units",
           joint.name.c_str(), position, joint.lower_limit, joint.upper_limit);
    if (std::abs(measured.velocities[i]) > 1.5F * joint.speed_limit + 0.2F)
      Stop("speed", "%s moves at %.2f, far over its limit of %.2f", joint.name.c_str(),
           measured.velocities[i], joint.speed_limit);
  }
}

void SafetyLayer::WatchPose(const Measured& measured) {
  if (const std::span<const float> q = measured.quaternion; !q.empty()) {
    const double level = q[0] * q[0] + q[3] * q[3];
    const double tilted = q[1] * q[1] + q[2] * q[2];
    if (std::abs(level + tilted - 1) > 0.1)
      Stop("bad_orientation", "base_quat has a length of %.3f, not 1", std::sqrt(level + tilted));
    const double tilt = 2 * std::atan2(std::sqrt(tilted), std::sqrt(level));
    if (spec_.max_tilt_rad > 0 && tilt > spec_.max_tilt_rad)
      Stop("tilt", "the base is tilted by %.0f degrees, past %.0f%s", kDegrees * tilt,
           kDegrees * spec_.max_tilt_rad, has_begun_ ? "" : "; is base_quat in the order w x y z?");
  }
  if (controller_.tool.links.empty()) return;
  const policy::Vector tool = policy::Chain(controller_.tool, measured.positions).tool().position;
  for (size_t axis = 0; axis < tool.size(); ++axis) {
    if (tool[axis] >= spec_.workspace_low[axis] && tool[axis] <= spec_.workspace_high[axis])
      continue;
    const bool is_starting = state_ == LANDFALL_STATE_STARTING && spec_.soft_start_s > 0;
    if (was_in_workspace_ || !is_starting)
      Stop("workspace", "the tool is at %c = %.3f m, outside %.3f to %.3f", "xyz"[axis], tool[axis],
           spec_.workspace_low[axis], spec_.workspace_high[axis]);
    return;
  }
  was_in_workspace_ = true;
}

void SafetyLayer::WatchCommand(const Measured& measured) {
  for (size_t i = 0; i < std::min(measured.command.size(), spec_.command_low.size()); ++i) {
    if (measured.command[i] < spec_.command_low[i] || measured.command[i] > spec_.command_high[i])
      Stop("command",
           "value %zu of the command is %.3g, far from what was trained; the limits are %.3g to "
           "%.3g",
           i, measured.command[i], spec_.command_low[i], spec_.command_high[i]);
  }
}

void SafetyLayer::WatchForBlocking(const Measured& measured) {
  if (measured.positions.empty()) return;
  for (const size_t i : arm_joints_) {
    const JointSpec& joint = controller_.joints[i];
    const float torque = joint.kp * std::abs(motions_[i].target - measured.positions[i]);
    const bool is_blocked = torque > 0.9F * scale_ * joint.torque_limit &&
                            std::abs(measured.velocities[i]) < kBlockedSpeed;
    motions_[i].blocked_s = is_blocked ? motions_[i].blocked_s + period_s_ : 0;
    if (motions_[i].blocked_s >= kBlockedS)
      Stop("blocked", "%s has pushed at its torque limit for %.1f s without moving",
           joint.name.c_str(), kBlockedS);
  }
}

void SafetyLayer::Begin(double time_s, const Measured& measured) {
  has_begun_ = has_pose_ = true;
  start_s_ = time_s;
  mean_period_s_ = controller_.period_s;
  soft_start_s_ = spec_.soft_start_s;
  for (size_t i = 0; i < motions_.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    const float start =
        joint.mode == Mode::kPosition ? measured.positions[i] : joint.neutral_target();
    motions_[i] = {.start = start, .target = start};
    // A smooth step peaks at 1.5 times its mean speed.
    const double least_s = 1.5 * std::abs(joint.neutral_target() - start) /
                           std::min(kStartingSpeed, scale_ * joint.speed_limit);
    if (spec_.soft_start_s > 0) soft_start_s_ = std::max(soft_start_s_, least_s);
  }
}

float SafetyLayer::StartingTarget(size_t index) const {
  const auto done = static_cast<float>((time_s_ - start_s_) / soft_start_s_);
  return std::lerp(motions_[index].start, controller_.joints[index].neutral_target(),
                   done * done * (3 - 2 * done));
}

float SafetyLayer::Limited(size_t index, float target, const Measured& measured) const {
  const JointSpec& joint = controller_.joints[index];
  const float torque = scale_ * joint.torque_limit;
  const float speed = scale_ * joint.speed_limit;
  if (joint.mode == Mode::kTorque) return Within(target, torque);
  if (joint.mode == Mode::kVelocity) {
    const float velocity = measured.velocities[index];
    return Within(joint.kd > 0 ? velocity + Within(target - velocity, torque / joint.kd) : target,
                  speed);
  }
  if (joint.mode == Mode::kPosition) {
    const float last = motions_[index].target;
    target = std::clamp(target, last - speed * period_s_, last + speed * period_s_);
    // An interpolated target leads the servo's own, so its distance says nothing of the torque.
    if (joint.kp > 0 && joint.lookahead_s == 0) {
      const float idle =
          measured.positions[index] + joint.kd * measured.velocities[index] / joint.kp;
      target = std::clamp(target, idle - torque / joint.kp, idle + torque / joint.kp);
    }
  }
  return std::clamp(target, joint.lower_limit, joint.upper_limit);
}

void SafetyLayer::Move(size_t index, float wanted, const Measured& measured) {
  const JointSpec& joint = controller_.joints[index];
  Motion& motion = motions_[index];
  const float last = std::exchange(motion.target, Limited(index, wanted, measured));
  if (joint.mode != Mode::kPosition) return;
  const float velocity = measured.velocities[index];
  // A stop goes on with only the motion that was both wanted and sent: the torque limit can make a
  // target jump after a bump or a bad reading.
  const float step = std::clamp(motion.target - last, std::min(0.0F, wanted - last),
                                std::max(0.0F, wanted - last));
  motion.speed =
      Within(step / period_s_,
             std::isfinite(joint.speed_limit) ? scale_ * joint.speed_limit : std::abs(velocity));
  motion.braking = std::min(std::abs(motion.speed) / kBrakingS, joint.acceleration_limit);
  motion.rest =
      measured.positions[index] + velocity * std::abs(velocity) / (2 * joint.acceleration_limit);
}

LandfallMotorCommand SafetyLayer::Following(size_t index) const {
  const JointSpec& joint = controller_.joints[index];
  const float target = motions_[index].target;
  const float limit = scale_ * joint.torque_limit;
  if (joint.mode == Mode::kPosition)
    return {.position = target, .kp = joint.kp, .kd = joint.kd, .torque_limit = limit};
  if (joint.mode == Mode::kVelocity)
    return {.velocity = target, .kd = joint.kd, .torque_limit = limit};
  return {.torque = target, .torque_limit = limit};
}

// It uses no reading, since a bad one may be the reason.
LandfallMotorCommand SafetyLayer::Stopping(size_t index) {
  const JointSpec& joint = controller_.joints[index];
  Motion& motion = motions_[index];
  const bool holds = has_pose_ && !spec_.floats;
  // Rotors are cut, and a gripper keeps its grip.
  if (joint.mode == Mode::kControl) return holds ? Following(index) : LandfallMotorCommand{};
  // An interpolated target is far ahead of its joint, and the interpolator brakes within the
  // limits.
  if (holds && joint.lookahead_s > 0 && std::isfinite(joint.acceleration_limit)) {
    motion.target = std::clamp(motion.rest, joint.lower_limit, joint.upper_limit);
    return Following(index);
  }
  if (holds && joint.mode == Mode::kPosition) {
    motion.speed -= Within(motion.speed, motion.braking * period_s_);
    motion.target =
        std::clamp(motion.target + motion.speed * period_s_, joint.lower_limit, joint.upper_limit);
    return Following(index);
  }
  // A joint that has no kd gets a tenth of its torque limit at 1 rad/s.
  const float fallback = std::isfinite(joint.torque_limit) ? joint.torque_limit / 10 : 0;
  return {.position = joint.mode == Mode::kPosition && has_pose_ ? motion.target : 0,
          .kd = joint.kd > 0 ? joint.kd * (spec_.floats ? spec_.damping_scale : 1) : fallback,
          .torque_limit = scale_ * joint.torque_limit};
}

void SafetyLayer::Command(std::span<const float> targets, const Measured& measured,
                          std::span<LandfallMotorCommand> commands) {
  for (size_t i = 0; state_ == LANDFALL_STATE_RUNNING && i < targets.size(); ++i) {
    if (!std::isfinite(targets[i]))
      Stop("not_finite", "the target of %s is not a finite number",
           controller_.joints[i].name.c_str());
  }
  for (size_t i = 0; i < motions_.size(); ++i) {
    if (state_ == LANDFALL_STATE_STOPPED) {
      commands[i] = Stopping(i);
      continue;
    }
    Move(i, state_ == LANDFALL_STATE_RUNNING ? targets[i] : StartingTarget(i), measured);
    commands[i] = Following(i);
  }
}

}  // namespace landfall::runtime
