#include "runtime/safety/reading_check.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace landfall::runtime {
namespace {

using policy::JointSpec;

// The speed that a joint with no speed limit may gain and lose again between two readings, in rad/s
// or m/s.
constexpr float kUnseenSpeed = 15;
// A sensor at rest may repeat its values exactly, but the rate that it reports is then below this.
constexpr float kRestingRate = 1e-3;
// The change of a target, in rad or m, that has to show in the readings. A gripper that squeezes an
// object moves its target by less.
constexpr float kNoticeableMove = 0.1;

bool AreZero(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

}  // namespace

ReadingCheck::ReadingCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec)
    : controller_(controller), spec_(spec), frozen_s_(std::max(0.1, 2.0 * spec.step_timeout_s)) {
  for (Sensor* sensor : {&joints_, &imu_}) {
    for (std::vector<float>* values :
         {&sensor->position.values, &sensor->rate.values, &sensor->targets})
      values->reserve(std::max<size_t>(4, controller.joints.size()));
  }
}

void ReadingCheck::Reset() {
  for (Sensor* sensor : {&joints_, &imu_}) {
    sensor->position.values.clear();
    sensor->position.has_changed = false;
    sensor->rate.values.clear();
    sensor->targets.clear();
  }
  imu_check_ = {};
}

double ReadingCheck::History::Update(double time_s, std::span<const float> now) {
  if (!std::ranges::equal(values, now)) {
    has_changed = !values.empty();
    values.assign(now.begin(), now.end());
    since_s = time_s;
  }
  return time_s - since_s;
}

bool ReadingCheck::AreBlank(const Measured& measured) const {
  if (!measured.quaternion.empty() && AreZero(measured.quaternion)) return true;
  // One joint may well rest at exactly 0, and zeros do no harm where they are the default pose.
  return measured.positions.size() > 1 && AreZero(measured.positions) &&
         AreZero(measured.velocities) &&
         std::ranges::any_of(controller_.joints, [](const JointSpec& joint) {
           return joint.mode == JointSpec::Mode::kPosition &&
                  std::abs(joint.default_position) > kNoticeableMove;
         });
}

void ReadingCheck::WatchForJumps(double time_s, const Measured& measured, Finding& stop) const {
  // A lost message repeats the last reading, and the next one then covers both periods.
  const double elapsed_s =
      std::min(time_s - joints_.position.since_s, time_s - last_s_ + frozen_s_);
  for (size_t i = 0; i < joints_.position.values.size(); ++i) {
    const JointSpec& joint = controller_.joints[i];
    double moved = measured.positions[i] - joints_.position.values[i];
    // A wheel's angle may wrap.
    if (joint.mode != JointSpec::Mode::kPosition && std::isinf(joint.upper_limit))
      moved = std::remainder(moved, 2 * std::numbers::pi);
    const float reported =
        std::max(std::abs(measured.velocities[i]), std::abs(joints_.rate.values[i]));
    const float speed = std::min(HighestSpeed(joint), 2 * reported + kUnseenSpeed);
    if (std::abs(moved) > PositionMargin(joint) + speed * elapsed_s)
      stop.Raise("jump", "%s jumped from %.3f to %.3f in %.0f ms, which its speed cannot explain",
                 joint.name.c_str(), joints_.position.values[i], measured.positions[i],
                 1000 * elapsed_s);
  }
}

bool ReadingCheck::IsFrozen(double time_s, std::span<const float> position,
                            std::span<const float> rate, std::span<const float> targets,
                            bool follows_targets, Sensor& sensor) const {
  const double position_s = sensor.position.Update(time_s, position);
  const double rate_s = sensor.rate.Update(time_s, rate);
  // A quaternion with a coarse resolution may stay the same while the changing gyro shows that the
  // IMU is alive.
  if (position_s == 0 || sensor.targets.empty() || (rate_s == 0 && &sensor == &imu_)) {
    sensor.targets.assign(targets.begin(), targets.end());
    sensor.undisturbed_at_s = time_s;
  }
  if (position.empty() || targets.empty()) return false;
  bool was_told_to_move = false;
  for (size_t i = 0; follows_targets && i < targets.size(); ++i)
    was_told_to_move =
        was_told_to_move || (controller_.joints[i].mode == JointSpec::Mode::kPosition &&
                             std::abs(targets[i] - sensor.targets[i]) > kNoticeableMove);
  if (!was_told_to_move) sensor.undisturbed_at_s = time_s;
  const bool claims_to_move =
      std::min(position_s, rate_s) > frozen_s_ &&
      std::ranges::any_of(rate, [](float value) { return std::abs(value) > kRestingRate; });
  return claims_to_move || time_s - sensor.undisturbed_at_s > frozen_s_;
}

void ReadingCheck::Watch(double time_s, const Measured& measured, std::span<const float> targets,
                         Finding& stop, Finding& finish) {
  WatchForJumps(time_s, measured, stop);
  constexpr const char* kFrozen =
      "%s has not changed in %.0f ms under power, though the robot should be moving; the driver "
      "may be repeating an old reading";
  if (IsFrozen(time_s, measured.positions, measured.velocities, targets, true, joints_))
    stop.Raise("frozen", kFrozen, "joint_pos", 1000 * (time_s - joints_.position.since_s));
  // Moving joints shake a floating base, so its IMU has to respond. An IMU whose reading has never
  // changed is exempt, because the robot may be on a stand.
  const bool is_shaken = spec_.floats && imu_.position.has_changed && !measured.gyro.empty();
  const bool is_first = imu_.position.values.empty();
  if (IsFrozen(time_s, measured.quaternion, measured.gyro, targets, is_shaken, imu_))
    stop.Raise("frozen", kFrozen, "base_quat", 1000 * (time_s - imu_.position.since_s));
  if (!measured.quaternion.empty() && !measured.gyro.empty())
    imu_check_.Add(is_first ? 0 : time_s - last_s_, measured.quaternion, measured.gyro, finish);
  last_s_ = time_s;
}

}  // namespace landfall::runtime
