#pragma once

#include "sim/model/urdf/repairs.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {

// Notes each element and attribute under <robot> that the conversion does not read, unless it is
// known to have no bearing on the physics. ReadExtension does that for what is inside <mujoco>.
void NoteIgnored(const Element* robot, Repairs& repairs);

}  // namespace landfall::sim::urdf
