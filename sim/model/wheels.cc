#include "sim/model/wheels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "sim/model/geometry.h"

namespace landfall::sim {

std::optional<double> WheelRadius(const mjModel& model, const mjData& data, int joint) {
  // Treads, rollers and coarse meshes make a wheel a little uneven.
  constexpr double kRoundness = 0.9;
  constexpr double kLeastRadiusM = 0.005;
  constexpr int kDirections = 17;
  const ptrdiff_t id = joint;
  const Vector3 axis = {data.xaxis[3 * id], data.xaxis[3 * id + 1], data.xaxis[3 * id + 2]};
  if (model.jnt_type[id] != mjJNT_HINGE || model.jnt_limited[id] || std::abs(axis[2]) > 0.7)
    return std::nullopt;
  const std::vector<int> shapes = ShapesBelow(model, model.jnt_bodyid[id]);
  const auto reach = [&](const Vector3& direction) {
    double farthest = -std::numeric_limits<double>::infinity();
    for (const int geom : shapes)
      farthest = std::max(farthest, ReachAlong(model, data, geom, direction));
    return farthest - mju_dot3(&data.xanchor[3 * id], direction.data());
  };
  Vector3 across = {axis[1], -axis[0], 0};
  mju_normalize3(across.data());
  std::array<double, 4> turn{};
  mju_axisAngle2Quat(turn.data(), axis.data(), 2 * std::numbers::pi / kDirections);
  std::array<double, kDirections> radii{};
  for (double& radius : radii) {
    radius = reach(across);
    mju_rotVecQuat(across.data(), across.data(), turn.data());
  }
  const auto [least, most] = std::ranges::minmax(radii);
  const double width = reach(axis) + reach({-axis[0], -axis[1], -axis[2]});
  // A link that turns about its own length is round too, but is longer than it is thick.
  const bool is_wheel = least > kLeastRadiusM && least > kRoundness * most && width < 2.1 * most;
  return is_wheel ? std::optional(most) : std::nullopt;
}

}  // namespace landfall::sim
