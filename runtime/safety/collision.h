#pragma once

#include <span>

#include "policy/file/deployment.h"
#include "policy/graph/chain.h"

namespace landfall::runtime {

// Whether an arm in this pose touches itself or its surroundings. An overlap of a few millimetres
// may be missed. It allocates nothing.
bool IsInContact(std::span<const policy::ArmShape> shapes, const policy::Chain& chain);

// Whether the arm has a contact that it did not have in the pose `start`, or is deeper in one that
// it had there. An arm without power may rest on itself or on a table, and may then move clear.
bool PressesOn(std::span<const policy::ArmShape> shapes, const policy::Chain& start,
               const policy::Chain& chain);

}  // namespace landfall::runtime
