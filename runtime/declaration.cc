#include "runtime/declaration.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace landfall::runtime {
namespace {

using policy::JointSpec;

std::string ModeName(int mode) {
  constexpr std::array kNames = {"position", "velocity", "torque", "actuator"};
  return mode >= 0 && mode < std::ssize(kNames) ? kNames[mode] : std::to_string(mode);
}

// Narrows the limits of `joint` to the declared ones. Returns "" if the two are compatible, and
// otherwise the end of a sentence that begins "the robot declares".
std::string NarrowLimits(const LandfallJoint& declared, JointSpec& joint) {
  if (static_cast<int>(declared.mode) != static_cast<int>(joint.mode))
    return "the mode " + ModeName(declared.mode) + ", and the policy needs " +
           ModeName(static_cast<int>(joint.mode));
  if (joint.mode != JointSpec::Mode::kControl &&
      (declared.gravity_compensation != 0) != joint.compensates_gravity)
    return joint.compensates_gravity
               ? "no gravity_compensation, and the policy was trained with it"
               : "gravity_compensation, and the policy was trained without it";
  for (const auto& [field, own, limit] :
       {std::tuple("speed_limit", &joint.speed_limit, declared.speed_limit),
        {"torque_limit", &joint.torque_limit, declared.torque_limit},
        {"acceleration_limit", &joint.acceleration_limit, declared.acceleration_limit},
        {"jerk_limit", &joint.jerk_limit, declared.jerk_limit}}) {
    if (!(limit >= 0))
      return std::string("the ") + field + " " + std::to_string(limit) +
             ", which must be 0 or more";
    if (limit > 0) *own = std::min(*own, limit);
  }
  if (declared.lower_limit == 0 && declared.upper_limit == 0) return "";
  const float needed = std::clamp(joint.default_position, joint.lower_limit, joint.upper_limit);
  if (!(declared.lower_limit <= needed && needed <= declared.upper_limit))
    return "the range " + std::to_string(declared.lower_limit) + " to " +
           std::to_string(declared.upper_limit) +
           ", which excludes the policy's default position of " + std::to_string(needed);
  joint.lower_limit = std::max(joint.lower_limit, declared.lower_limit);
  joint.upper_limit = std::min(joint.upper_limit, declared.upper_limit);
  return "";
}

}  // namespace

bool ApplyDeclaration(const LandfallDeclaration& robot, std::span<const size_t> order, bool floats,
                      std::vector<JointSpec>& joints, std::string& error) {
  if ((robot.floating_base != 0) != floats) {
    error = floats ? "the policy is for a floating base, and the robot declares no floating_base"
                   : "the policy is for a fixed base, and the robot declares a floating_base";
    return false;
  }
  for (size_t i = 0; i < order.size(); ++i) {
    JointSpec& joint = joints[order[i]];
    if (const std::string fault = NarrowLimits(robot.joints[i], joint); !fault.empty()) {
      error = "for the joint '" + joint.name + "' the robot declares " + fault;
      return false;
    }
  }
  return true;
}

}  // namespace landfall::runtime
