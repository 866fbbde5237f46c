#pragma once

#include <string>

#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/parse.h"

namespace landfall::sim::urdf {

struct PrincipalInertia {
  // The centre of mass and the principal axes, in the link's frame.
  Origin axes;
  double mass = 0;
  Triple moments{};
  // Says what was wrong with the stated inertia and how it was repaired. Empty if it was valid.
  std::string repair;
};

// Finds the principal axes and moments of a link whose mass is above 0. The moments are bounded and
// balanced as `options` ask, and then repaired if they are still physically impossible. The mass
// does not change.
PrincipalInertia Diagonalize(const Inertial& inertial, const CompilerOptions& options);

// The half sides of the solid box with this inertia.
Triple EquivalentBox(const PrincipalInertia& inertia);

}  // namespace landfall::sim::urdf
