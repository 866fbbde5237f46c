// What a type of randomizer declares about itself, for the gate's coverage check and for system
// identification.
#pragma once

#include <cstdint>
#include <optional>

namespace landfall::task {

// The property that a randomizer varies.
enum class Category : uint8_t {
  // Bodies.
  kMass,
  kPayload,
  kInertia,
  kCentreOfMass,
  kGeometry,
  // Contacts.
  kSlidingFriction,
  kOtherContactFriction,
  kContactSoftness,
  // Joints. kServoGains is kp and kd together.
  kServoGains,
  kOneServoGain,
  kTorqueLimit,
  kMotorStrength,
  kMotorLag,
  kOtherMotorEffect,
  kJointFriction,
  kLoadFriction,
  kJointDamping,
  kRotorInertia,
  kTransmissionPlay,
  kEncoderOffset,
  kImuAlignment,
  kOutsideForce,
  // The categories from here on are not physical. The draws of the first three are in ms, or scale
  // a histogram of delays.
  kLatency,
  kJitter,
  kLatencyHistogram,
  kPacketLoss,
  kSensorRate,
  kSensorNoise,
  kAppearance,
};

// How a randomizer's draw changes the nominal value.
enum class Change : uint8_t { kSet, kScale, kOffset };

struct RandomizerTraits {
  // Implicit, so that a definition can end with just its category. There is no default constructor,
  // so no definition can leave the category out.
  // NOLINTNEXTLINE(google-explicit-constructor)
  RandomizerTraits(Category what, Change how = Change::kSet) : category(what), change(how) {}

  // The draw that changes nothing, if there is one.
  [[nodiscard]] std::optional<double> neutral_value() const {
    return change == Change::kSet ? std::nullopt
                                  : std::optional(change == Change::kScale ? 1.0 : 0.0);
  }
  // Whether the randomizer changes the robot or its world, as opposed to a signal's timing and
  // noise or an image's appearance.
  [[nodiscard]] bool is_physical() const { return category < Category::kLatency; }

  bool operator==(const RandomizerTraits&) const = default;

  Category category;
  Change change;
};

}  // namespace landfall::task
