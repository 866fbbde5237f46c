#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/finding.h"
#include "runtime/safety/imu_check.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Detects readings that no real robot could give: those that jump, freeze or contradict one
// another. It allocates only in its constructor.
class ReadingCheck {
 public:
  // `controller` and `spec` must outlive this object.
  ReadingCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset();

  // Whether the readings are the zeros that an SDK holds before its first packet.
  [[nodiscard]] bool AreBlank(const Measured& measured) const;

  // `targets` holds the target last sent to each joint, and is empty while the motors are off. A
  // jump or a frozen reading raises `stop`. A miswired IMU raises `finish`, since a robot that is
  // standing up can lie down again without its IMU.
  void Watch(double time_s, const Measured& measured, std::span<const float> targets, Finding& stop,
             Finding& finish);

 private:
  // A signal's last values, and since when it has had them.
  struct History {
    // Records the values, and returns how long they have been unchanged, in s.
    double Update(double time_s, std::span<const float> now);

    std::vector<float> values;
    double since_s = 0;
    bool has_changed = false;
  };

  // The history of the joints' positions and velocities, or of the IMU's quaternion and gyro.
  struct Sensor {
    History position;
    History rate;
    // The joints' targets at the time when the position last changed.
    std::vector<float> targets;
    // The last time at which every target was still close to `targets`.
    double undisturbed_at_s = 0;
  };

  void WatchForJumps(double time_s, const Measured& measured, Finding& stop) const;
  bool IsFrozen(double time_s, std::span<const float> position, std::span<const float> rate,
                std::span<const float> targets, bool follows_targets, Sensor& sensor) const;

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  double frozen_s_;
  Sensor joints_;
  Sensor imu_;
  ImuCheck imu_check_;
  double last_s_ = 0;
};

// How far a joint's measured position may be off, to allow for soft end stops, offsets and noise.
inline float PositionMargin(const policy::JointSpec& joint) {
  return std::fmin(0.15F, 0.1F * (joint.upper_limit - joint.lower_limit));
}

// The highest speed that may be measured on a joint that has no fault.
inline float HighestSpeed(const policy::JointSpec& joint) {
  return 1.5F * joint.speed_limit + 0.2F;
}

}  // namespace landfall::runtime
