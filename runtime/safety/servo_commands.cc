#include "runtime/safety/servo_commands.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "policy/controller/torque_limit.h"

namespace landfall::runtime {
namespace {

using policy::JointSpec;
using Mode = JointSpec::Mode;

constexpr float kBrakingS = 0.25;
// Below this speed, in rad/s or m/s, a target's lead over its joint is taken for a load.
constexpr float kStandingSpeed = 0.1;
constexpr float kPreloadTimeConstantS = 0.1;

float Within(float value, float limit) { return std::clamp(value, -limit, limit); }

}  // namespace

ServoCommands::ServoCommands(const policy::ControllerSpec& controller,
                             const policy::SafetySpec& spec, float limit_scale)
    : controller_(controller),
      spec_(spec),
      scale_(limit_scale),
      period_s_(static_cast<float>(controller.period_s)),
      targets_(controller.joints.size()),
      motions_(targets_.size()) {}

void ServoCommands::Begin(std::span<const float> positions) {
  has_pose_ = true;
  for (size_t i = 0; i < targets_.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    targets_[i] = joint.mode == Mode::kPosition ? positions[i] : joint.neutral_target();
    motions_[i] = {.rest = targets_[i]};
  }
}

float ServoCommands::LimitTarget(size_t index, float target, const Measured& measured) {
  const JointSpec& joint = controller_.joints[index];
  const float speed = scale_ * joint.speed_limit;
  if (joint.mode == Mode::kPosition) {
    const float last = targets_[index];
    target = std::clamp(target, last - speed * period_s_, last + speed * period_s_);
  }
  if (joint.mode != Mode::kControl) {
    const float wanted = target;
    target = policy::WithinTorque(joint, scale_ * joint.torque_limit, wanted,
                                  measured.positions[index], measured.velocities[index]);
    motions_[index].is_saturated = target != wanted;
  }
  if (joint.mode == Mode::kTorque) return target;
  if (joint.mode == Mode::kVelocity) return Within(target, speed);
  return std::clamp(target, joint.lower_limit, joint.upper_limit);
}

LandfallMotorCommand ServoCommands::Follow(size_t index, float wanted, const Measured& measured) {
  const JointSpec& joint = controller_.joints[index];
  Motion& motion = motions_[index];
  const float last = std::exchange(targets_[index], LimitTarget(index, wanted, measured));
  if (joint.mode != Mode::kPosition) return CommandAtTarget(index);
  const float velocity = measured.velocities[index];
  // A stop brakes from only the part of the motion that was both wanted and sent, because the
  // torque limit can make a target jump after a bump or a bad reading.
  const float step = std::clamp(targets_[index] - last, std::min(0.0F, wanted - last),
                                std::max(0.0F, wanted - last));
  motion.speed =
      Within(step / period_s_,
             std::isfinite(joint.speed_limit) ? scale_ * joint.speed_limit : std::abs(velocity));
  motion.braking = std::min(std::abs(motion.speed) / kBrakingS, joint.acceleration_limit);
  motion.rest =
      measured.positions[index] + velocity * std::abs(velocity) / (2 * joint.acceleration_limit);
  const bool is_loaded = std::abs(velocity) < kStandingSpeed && MayBearLoad(index);
  // No load explains a lead beyond the torque limit. Such a joint is only slow to follow.
  const float lead =
      Within(targets_[index] - measured.positions[index], scale_ * joint.torque_limit / joint.kp);
  motion.preload = std::lerp(motion.preload, is_loaded ? lead : 0,
                             period_s_ / (period_s_ + kPreloadTimeConstantS));
  return CommandAtTarget(index);
}

// Where an arm's own controller bears its weight, a lead of the target can only press on something.
bool ServoCommands::MayBearLoad(size_t index) const {
  return !controller_.joints[index].compensates_gravity ||
         std::ranges::count(controller_.tool.links, static_cast<int>(index),
                            &policy::ToolSpec::Link::joint) == 0;
}

LandfallMotorCommand ServoCommands::CommandAtTarget(size_t index) const {
  const JointSpec& joint = controller_.joints[index];
  const float target = targets_[index];
  const float limit = scale_ * joint.torque_limit;
  if (joint.mode == Mode::kPosition)
    return {.position = target, .kp = joint.kp, .kd = joint.kd, .torque_limit = limit};
  if (joint.mode == Mode::kVelocity)
    return {.velocity = target, .kd = joint.kd, .torque_limit = limit};
  return {.torque = target, .torque_limit = limit};
}

void ServoCommands::Release(size_t index) {
  const JointSpec& joint = controller_.joints[index];
  motions_[index].speed = motions_[index].preload = 0;
  targets_[index] = std::clamp(motions_[index].rest, joint.lower_limit, joint.upper_limit);
}

// A stop uses no reading, since a bad reading may be what caused it.
LandfallMotorCommand ServoCommands::Stop(size_t index) {
  const JointSpec& joint = controller_.joints[index];
  Motion& motion = motions_[index];
  float& target = targets_[index];
  const bool holds = has_pose_ && !spec_.floats;
  if (joint.mode == Mode::kControl) return holds ? CommandAtTarget(index) : LandfallMotorCommand{};
  // An interpolated target is far ahead of its joint, so it is moved back to where the joint can
  // come to rest. The interpolator then brakes within the limits.
  if (holds && joint.lookahead_s > 0) {
    target = std::clamp(motion.rest + motion.preload, joint.lower_limit, joint.upper_limit);
    return CommandAtTarget(index);
  }
  if (holds && joint.mode == Mode::kPosition) {
    motion.speed -= Within(motion.speed, motion.braking * period_s_);
    target = std::clamp(target + motion.speed * period_s_, joint.lower_limit, joint.upper_limit);
    return CommandAtTarget(index);
  }
  // A joint that has no kd gets a tenth of its torque limit at 1 rad/s.
  const float fallback = std::isfinite(joint.torque_limit) ? joint.torque_limit / 10 : 0;
  return {.position = joint.mode == Mode::kPosition && has_pose_ ? target : 0,
          .kd = joint.kd > 0 ? joint.kd * (spec_.floats ? spec_.damping_scale : 1) : fallback,
          .torque_limit = scale_ * joint.torque_limit};
}

}  // namespace landfall::runtime
