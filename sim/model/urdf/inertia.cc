#include "sim/model/urdf/inertia.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace landfall::sim::urdf {

PrincipalInertia Diagonalize(const Inertial& inertial, const CompilerOptions& options) {
  PrincipalInertia out{.axes = inertial.origin, .mass = inertial.mass};
  Triple& moments = out.moments;
  // The tensor is scaled to a norm of 1, because the tolerance of mju_eig3 is absolute.
  const double scale = std::max(1e-30, mju_norm(inertial.tensor.data(), 9));
  std::array<double, 9> tensor{};
  mju_scl(tensor.data(), inertial.tensor.data(), 1 / scale, 9);
  std::array<double, 9> vectors{};
  std::array<double, 4> turn{};
  mju_eig3(moments.data(), vectors.data(), turn.data(), tensor.data());
  mju_scl3(moments.data(), moments.data(), scale);
  mju_mulQuat(out.axes.quaternion.data(), inertial.origin.quaternion.data(), turn.data());

  // The moments are in descending order. An inertia counts as a placeholder if its radius of
  // gyration is under 0.1 mm, or is at least 1 m and the same about every axis.
  const bool is_round = moments[0] == moments[2];
  const bool is_tiny = moments[0] < 1e-8 * inertial.mass && options.least_inertia <= 0;
  if (is_tiny || (is_round && moments[0] >= inertial.mass)) {
    constexpr double kDensity = 1000;
    const double radius = std::cbrt(3 * inertial.mass / (4 * std::numbers::pi * kDensity));
    moments.fill(std::max(1e-12, 0.4 * inertial.mass * radius * radius));
    out.repair = "a placeholder inertia became that of a ball of water of the same mass";
    return out;
  }
  if (moments[2] < options.least_inertia && options.least_inertia > 0) {
    for (double& moment : moments) moment = std::max(moment, options.least_inertia);
    out.repair = "an inertia was raised to the boundinertia of <mujoco>";
  }
  if (options.balances_inertia && moments[1] + moments[2] < moments[0] && moments[2] > 0) {
    moments.fill((moments[0] + moments[1] + moments[2]) / 3);
    out.repair = "an inertia that no body can have became its mean moment, for balanceinertia";
  }
  const Triple stated = moments;
  for (double& moment : moments) {
    if (moment < std::max(1e-9 * stated[0], 1e-14)) moment = std::max(1e-4 * stated[0], 1e-12);
  }
  const double shortfall = moments[0] * (1 + 1e-9) - moments[1] - moments[2];
  for (size_t i = 1; shortfall > 0 && i < 3; ++i) moments[i] += shortfall / 2;
  if (moments[2] - stated[2] > 1e-6 * stated[0])
    out.repair = "an inertia that no body can have had its smaller moments raised";
  return out;
}

Triple EquivalentBox(const PrincipalInertia& inertia) {
  const Triple& moments = inertia.moments;
  const double sum = moments[0] + moments[1] + moments[2];
  Triple half_sides{};
  for (size_t i = 0; i < 3; ++i)
    half_sides[i] = std::sqrt(std::max(1e-6, 1.5 * (sum - 2 * moments[i]) / inertia.mass));
  return half_sides;
}

}  // namespace landfall::sim::urdf
