#pragma once

namespace landfall {

// The release, such as "0.1.0".
const char* SoftwareVersion();

}  // namespace landfall
