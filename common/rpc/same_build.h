#pragma once

#include "common/base/version.h"
#include "common/rpc/settings.h"

namespace landfall::rpc {

// Whether the hello of a worker or a replica comes from the same build as this program.
template <typename Hello>
bool IsOfThisBuild(const Hello& hello) {
  return hello.protocol() == kProtocolVersion && hello.software_version() == SoftwareVersion();
}

}  // namespace landfall::rpc
