#pragma once

#include <string>

#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/parse.h"

namespace landfall::sim::urdf {

struct PrincipalInertia {
  // In the link's frame.
  Origin axes;
  double mass = 0;
  Triple moments{};
  // What was wrong and what was done, or nothing.
  std::string repair;
};

// Of a link whose mass is above 0. The moments are bounded and balanced as `options` ask, and
// repaired if no body can have them even so; the mass stays.
PrincipalInertia Diagonalize(const Inertial& inertial, const CompilerOptions& options);

// The half sides of the solid box with this inertia.
Triple EquivalentBox(const PrincipalInertia& inertia);

}  // namespace landfall::sim::urdf
