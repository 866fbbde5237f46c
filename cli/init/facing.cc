#include "cli/init/facing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"

namespace landfall::init {
namespace {

using sim::Vector3;

// The anchor of the first joint that this limb shares with no other limb.
const double* HipOf(const Anatomy& robot, const Limb& limb, const std::vector<Limb>& all) {
  const auto own = std::ranges::find_if(limb.joints, [&all](int joint) {
    return std::ranges::count_if(all, [joint](const Limb& other) {
             return std::ranges::count(other.joints, joint) > 0;
           }) == 1;
  });
  return robot.Anchor(own != limb.joints.end() ? *own : limb.joints.back());
}

// How far the hips are spread along each axis.
Vector3 HipSpread(const Anatomy& robot, const std::vector<Limb>& limbs) {
  Vector3 spread{};
  for (const Limb& one : limbs) {
    for (const Limb& other : limbs) {
      for (int axis = 0; axis < 3; ++axis) {
        spread[axis] = std::max(spread[axis],
                                HipOf(robot, one, limbs)[axis] - HipOf(robot, other, limbs)[axis]);
      }
    }
  }
  return spread;
}

// An error that tells the user to rotate the model by `angle` radians about the base's `axis`.
absl::Status WrongFacingError(const Anatomy& robot, const std::string& fault, int axis,
                              double angle) {
  Vector3 turn{};
  turn[axis] = angle;
  Vector3 half{};
  half[axis] = std::sin(angle / 2);
  return absl::InvalidArgumentError(absl::StrFormat(
      "the robot's base %s, but a walker must face +x with z up. Rotate the model: in a URDF, add "
      "a new root link "
      "and join %s to it by a fixed joint with <origin rpy=\"%.5g %.5g %.5g\"/>; in MJCF, put the "
      "contents of that body, except its free joint, into a child body with quat=\"%.4f %.4f %.4f "
      "%.4f\"",
      fault, robot.Names(mjOBJ_BODY, {robot.root()})[0], turn[0], turn[1], turn[2],
      std::cos(angle / 2), half[0], half[1], half[2]));
}

}  // namespace

absl::Status CheckUp(const Anatomy& robot, const std::vector<Limb>& limbs) {
  constexpr double kQuarter = std::numbers::pi / 2;
  if (limbs.size() < 2) return absl::OkStatus();
  Vector3 down{};
  double reach = 0;
  for (const Limb& limb : limbs) {
    Vector3 way{};
    mju_sub3(way.data(), limb.tip.data(), HipOf(robot, limb, limbs));
    mju_addTo3(down.data(), way.data());
    reach += mju_norm3(way.data());
  }
  // Limbs that point in all directions, as a spider's do, do not show which way is up.
  if (mju_normalize3(down.data()) < 0.6 * reach || down[2] < -0.4) return absl::OkStatus();
  if (down[2] > 0.8) return WrongFacingError(robot, "has z down", 0, 2 * kQuarter);
  // If the hips lie in a level plane, the base is upright and the legs are merely folded back.
  const Vector3 spread = HipSpread(robot, limbs);
  if (limbs.size() >= 4 && spread[2] < 0.2 * std::min(spread[0], spread[1]))
    return absl::OkStatus();
  const int up = std::abs(down[0]) > std::abs(down[1]) ? 0 : 1;
  const double sign = down[up] < 0 ? 1 : -1;
  return WrongFacingError(robot, absl::StrFormat("has %c%c up", sign > 0 ? '+' : '-', "xy"[up]),
                          1 - up, (up == 1 ? sign : -sign) * kQuarter);
}

absl::Status CheckForward(const Anatomy& robot, const std::vector<Limb>& legs) {
  // Most joints of a leg pitch it, about the robot's lateral axis.
  Vector3 axes{};
  for (const Limb& leg : legs) {
    for (const int joint : leg.joints) {
      for (int axis = 0; axis < 3; ++axis) axes[axis] += std::pow(robot.Axis(joint)[axis], 2);
    }
  }
  // Legs that sprawl sideways bend about x too, but then the body is longer along x.
  const Vector3 spread = HipSpread(robot, legs);
  const bool lies_along_y = legs.size() == 2 ? spread[0] > spread[1] : spread[1] > spread[0];
  if (axes[0] < 1.2 * axes[1] || !lies_along_y) return absl::OkStatus();
  const absl::Status refusal = WrongFacingError(robot, "faces along y", 2, -std::numbers::pi / 2);
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s. That rotation is for a robot that faces +y; if yours faces -y, rotate it the other way",
      refusal.message()));
}

}  // namespace landfall::init
