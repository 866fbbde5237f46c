#pragma once

namespace landfall {

// The release and its commit, such as "0.2.0+3f2a1bc9d0e1".
const char* SoftwareVersion();

}  // namespace landfall
