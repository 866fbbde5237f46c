#pragma once

#include "sim/model/urdf/parse.h"
#include "sim/model/urdf/repairs.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {

// The sections of the MJCF that a joint adds elements to, besides its own body.
struct JointSections {
  Element* equality;
  Element* custom;
};

// Writes one of `robot`'s joints into the MJCF `body` of its child, with its limits and its mimic.
void AddJoint(const Description& robot, const Joint& joint, Element* body,
              const JointSections& sections, Repairs& repairs);

}  // namespace landfall::sim::urdf
