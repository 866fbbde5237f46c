#include "runtime/safety/course_check.h"

#include <algorithm>
#include <cmath>

#include "policy/graph/chain.h"
#include "runtime/safety/collision.h"

namespace landfall::runtime {
namespace {

// The time from a reading until the servos act on the command that answers it.
constexpr float kLatencyS = 0.06;
// The check looks this much farther along the fastest joint's way, in rad or m, since the shapes
// and the encoders are not exact. Below the speed, in rad/s or m/s, the margin shrinks, because
// noise then decides the direction.
constexpr float kMargin = 0.02;
constexpr float kCreepingSpeed = 0.2;
// A critically damped interpolator overshoots a halted target by 0.18 x its speed x its lookahead.
constexpr float kOvershoot = 0.2;

}  // namespace

CourseCheck::CourseCheck(const policy::ControllerSpec& controller, const policy::SafetySpec& spec)
    : controller_(controller), spec_(spec), ahead_(controller.joints.size()) {}

bool CourseCheck::IsAboutToCollide(const Measured& measured) {
  if (spec_.arm_shapes.empty()) return false;
  float fastest = kCreepingSpeed;
  for (const policy::ToolSpec::Link& link : controller_.tool.links)
    fastest = std::max(fastest, std::abs(measured.velocities[link.joint]));
  const float lead_s = static_cast<float>(controller_.period_s) + kLatencyS + kMargin / fastest;
  for (const policy::ToolSpec::Link& link : controller_.tool.links) {
    const float velocity = measured.velocities[link.joint];
    const policy::JointSpec& joint = controller_.joints[link.joint];
    // The braking distance over the speed, in s. An interpolator brakes no faster than its lag.
    const float braking_s = std::max(std::abs(velocity) / (2 * joint.acceleration_limit),
                                     kOvershoot * joint.lookahead_s);
    ahead_[link.joint] = measured.positions[link.joint] + velocity * (lead_s + braking_s);
  }
  if (!start_) start_.emplace(controller_.tool, measured.positions);
  const policy::Chain ahead(controller_.tool, ahead_);
  if (!IsInContact(spec_.arm_shapes, ahead)) {
    was_clear_ = true;
    return false;
  }
  return was_clear_ || PressesOn(spec_.arm_shapes, *start_, ahead);
}

}  // namespace landfall::runtime
