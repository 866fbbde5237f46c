#pragma once

#include <span>

#include "policy/file/deployment.h"
#include "policy/graph/chain.h"

namespace landfall::runtime {

// Whether an arm in this pose touches itself or its surroundings. An overlap of a few millimetres
// may be missed. It allocates nothing.
bool IsInContact(std::span<const policy::ArmShape> shapes, const policy::Chain& chain);

}  // namespace landfall::runtime
