#include "common/base/version.h"

namespace landfall {

const char* SoftwareVersion() { return LANDFALL_VERSION; }

}  // namespace landfall
