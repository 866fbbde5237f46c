#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace landfall::policy {

// A raw signal in SI units. A step's inputs are passed as one array, in the order of their specs.
struct InputSpec {
  std::string name;
  int size = 0;
  std::string unit;
  // The frame and the order of its values, in words.
  std::string frame;
  // Only a simulator can supply it.
  bool privileged = false;

  bool operator==(const InputSpec&) const = default;
};

inline constexpr int kMostFrames = 256;

// One part of what the network reads.
struct FeatureSpec {
  // The values are stored in policy files.
  enum class Kind : uint8_t {
    // An input less `offset`.
    kInput = 0,
    // The unit vector of gravity in the body frame, from an input w x y z, body to world.
    kGravity = 1,
    // The previous action, clipped; zeros at the start.
    kLastAction = 2,
    // The sine and cosine of a phase that starts at 0.
    kClock = 3,
    // Likewise, but both are 0 while every value of an input is.
    kRestingClock = 4,
  };

  Kind kind = Kind::kInput;
  // An index into the inputs, for the kinds that read one.
  int input = 0;
  // Empty, or one for each value of the input.
  std::vector<float> offset;
  float frequency_hz = 0;
  // This many steps of it, newest first. Those before the start repeat the first.
  int frames = 1;

  bool operator==(const FeatureSpec&) const = default;
};

// A driven joint, in rad and N m, or m and N.
struct JointSpec {
  // What its target is. The values are stored in policy files.
  enum class Mode : uint8_t {
    // The servo applies kp (target - q) - kd dq.
    kPosition = 0,
    // It applies kd (target - dq).
    kVelocity = 1,
    kTorque = 2,
  };

  // The target of a zero action.
  [[nodiscard]] float neutral_target() const {
    return mode == Mode::kPosition ? default_position : 0;
  }

  std::string name;
  float kp = 0;
  float kd = 0;
  float default_position = 0;
  float action_scale = 0;
  // Infinite where the joint has none.
  float lower_limit = 0;
  float upper_limit = 0;
  float torque_limit = 0;
  float speed_limit = std::numeric_limits<float>::infinity();
  // The share of the last target that remains in the next.
  float smoothing = 0;
  Mode mode = Mode::kPosition;

  bool operator==(const JointSpec&) const = default;
};

// Everything between raw sensor values and joint targets, except what is learned.
struct ControllerSpec {
  double period_s = 0;
  float action_clip = 0;
  std::vector<JointSpec> joints;
  std::vector<InputSpec> inputs;
  std::vector<FeatureSpec> features;

  bool operator==(const ControllerSpec&) const = default;
};

}  // namespace landfall::policy
