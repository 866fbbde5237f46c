#include "runtime/drivers/base/servos.h"

#include <algorithm>
#include <cmath>

namespace landfall::drivers {
namespace {

// The default of an experiment's `safety.damping_scale`.
constexpr float kDampingScale = 4;

bool IsInterpolated(const LandfallJoint& joint) {
  return joint.mode == LANDFALL_MODE_POSITION && joint.lookahead_s > 0;
}

}  // namespace

Servos::Servos(const Source& source, std::span<ServoState> states, double period_s)
    : source_(source), states_(states), period_s_(period_s), sent_(source.joints.size()) {
  rests_.reserve(sent_.size());
}

void Servos::Begin(std::span<const float> positions) {
  for (size_t i = 0; i < sent_.size(); ++i)
    states_[i] = {.command = {.position = positions[i]}, .setpoint = {.position = positions[i]}};
}

void Servos::Interpolate(size_t index, double target, int periods) {
  LandfallSetpoint& setpoint = states_[index].setpoint;
  for (int i = 0; i < periods; ++i)
    landfall_interpolate(&source_.joints[index], target, period_s_, &setpoint);
  sent_[index].position = static_cast<float>(setpoint.position);
  sent_[index].velocity = static_cast<float>(setpoint.velocity);
}

std::span<const LandfallMotorCommand> Servos::Follow(std::span<const LandfallMotorCommand> wanted,
                                                     int periods) {
  for (size_t i = 0; i < sent_.size(); ++i) {
    sent_[i] = states_[i].command = wanted[i];
    // Damping must resist all motion, and not follow a setpoint's velocity.
    const bool is_damping = wanted[i].kp == 0 && source_.joints[i].kp > 0;
    if (IsInterpolated(source_.joints[i]) && !is_damping)
      Interpolate(i, wanted[i].position, periods);
  }
  return sent_;
}

std::span<const LandfallMotorCommand> Servos::Stop(int periods) {
  for (size_t i = rests_.size(); i < sent_.size(); ++i) {
    const LandfallSetpoint& setpoint = states_[i].setpoint;
    rests_.push_back(setpoint.position + setpoint.velocity * std::abs(setpoint.velocity) /
                                             (2 * source_.joints[i].acceleration_limit));
  }
  for (size_t i = 0; i < sent_.size(); ++i) {
    const LandfallJoint& joint = source_.joints[i];
    sent_[i] = states_[i].command;
    if (!source_.floats && joint.mode == LANDFALL_MODE_POSITION) {
      if (IsInterpolated(joint)) Interpolate(i, rests_[i], periods);
      continue;
    }
    // As in the safety layer, a joint that has no kd gets a tenth of its torque limit at 1 rad/s.
    const float fallback = std::isfinite(joint.torque_limit) ? joint.torque_limit / 10 : 0;
    sent_[i] = {.position = sent_[i].position,
                .kd = joint.kd > 0 ? joint.kd * (source_.floats ? kDampingScale : 1) : fallback,
                .torque_limit = sent_[i].torque_limit};
  }
  return sent_;
}

}  // namespace landfall::drivers
