#include "policy/controller/interpolator.h"

#include <algorithm>
#include <cmath>

namespace landfall::policy {

// A position loop around a velocity loop that is four times as fast, which is critically damped.
void Interpolate(const JointSpec& joint, double target, double period_s, Setpoint& setpoint) {
  const auto within = [](double value, double limit) { return std::clamp(value, -limit, limit); };
  auto& [position, velocity, acceleration] = setpoint;
  const double most_acceleration = joint.acceleration_limit;
  // The position loop's rate, in 1/s. It must be slow enough for the servo's period, and for the
  // acceleration to follow within the jerk limit.
  double rate = std::min(1.0 / joint.lookahead_s, 0.25 / period_s);
  if (std::isfinite(joint.jerk_limit))
    rate = std::min(rate, joint.jerk_limit / (8 * most_acceleration));

  const double error = target - position;
  // The highest speed from which half the acceleration limit stops the joint at the target. fmin
  // ignores the NaN of infinity x 0.
  const double stoppable =
      std::fmin(joint.speed_limit, std::sqrt(most_acceleration * std::abs(error)));
  const double wanted =
      within(4 * rate * (within(rate * error, stoppable) - velocity), most_acceleration);
  acceleration += within(wanted - acceleration, joint.jerk_limit * period_s);
  velocity += acceleration * period_s;
  position += velocity * period_s;
}

}  // namespace landfall::policy
