#pragma once

#include <string>

#include "common/sim/urdf/parse.h"

namespace landfall::sim::urdf {

struct PrincipalInertia {
  // In the link's frame.
  Origin axes;
  Triple moments{};
  // What was wrong and what was done, or nothing.
  std::string repair;
};

// Of a link whose mass is above 0. Moments that no body can have are repaired; the mass stays.
PrincipalInertia Diagonalize(const Inertial& inertial);

// The half sides of the solid box with this inertia.
Triple EquivalentBox(const PrincipalInertia& inertia, double mass);

}  // namespace landfall::sim::urdf
