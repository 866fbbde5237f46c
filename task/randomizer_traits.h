// What a type of randomizer declares about itself, for the gate's coverage and for the fits.
#pragma once

#include <cstdint>
#include <optional>

namespace landfall::task {

// What it varies.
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
  // Those from here on are no physics. The first three are in ms or multiply a histogram.
  kLatency,
  kJitter,
  kLatencyHistogram,
  kPacketLoss,
  kSensorRate,
  kSensorNoise,
  kAppearance,
};

// What its draw does to the nominal value.
enum class Change : uint8_t { kSet, kScale, kOffset };

struct RandomizerTraits {
  // Implicit, so that a definition can end in its category. There is no default, so none can leave
  // it out.
  RandomizerTraits(Category what, Change how = Change::kSet)
      : category(what), change(how) {}  // NOLINT(google-explicit-constructor)

  // The draw that changes nothing, if there is one.
  [[nodiscard]] std::optional<double> neutral_value() const {
    return change == Change::kSet ? std::nullopt
                                  : std::optional(change == Change::kScale ? 1.0 : 0.0);
  }
  // Whether it changes the robot or its world, unlike a signal's timing or an image's looks.
  [[nodiscard]] bool is_physical() const { return category < Category::kLatency; }

  bool operator==(const RandomizerTraits&) const = default;

  Category category;
  Change change;
};

}  // namespace landfall::task
