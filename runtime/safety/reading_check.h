#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/finding.h"
#include "runtime/safety/imu_check.h"
#include "runtime/safety/measured.h"

namespace landfall::runtime {

// Finds readings that cannot be true of any robot: they jump, freeze or contradict one another.
// It allocates only when it is made.
class ReadingCheck {
 public:
  // Both must outlive it.
  ReadingCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec);

  void Reset();

  // Whether the readings are the zeros that an SDK holds before its first packet.
  [[nodiscard]] bool AreBlank(const Measured& measured) const;

  // `targets` are those last sent, by joint, or empty while the motors are off. A miswired IMU is a
  // `finish`, since a robot that is standing up can lie down again without one.
  void Watch(double time_s, const Measured& measured, std::span<const float> targets, Finding& stop,
             Finding& finish);

 private:
  // A signal's last values, and since when it has had them.
  struct History {
    // Returns for how long they have been the same.
    double Update(double time_s, std::span<const float> now);

    std::vector<float> values;
    double since_s = 0;
    bool has_changed = false;
  };

  // A position and its rate: the joints', or the IMU's.
  struct Sensor {
    History position;
    History rate;
    // When the position last changed.
    std::vector<float> targets;
    // The last time at which no target was far from those.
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

// What a joint's position may be off by, for stops that give, offsets and noise.
inline float PositionMargin(const policy::JointSpec& joint) {
  return std::fmin(0.15F, 0.1F * (joint.upper_limit - joint.lower_limit));
}

// The fastest that a sound joint may be measured to move.
inline float HighestSpeed(const policy::JointSpec& joint) {
  return 1.5F * joint.speed_limit + 0.2F;
}

}  // namespace landfall::runtime
