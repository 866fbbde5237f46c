#pragma once

#include <cstdint>

namespace landfall::policy {

// The nonlinearity after a layer. The values are stored in policy files.
enum class Activation : uint8_t { kNone = 0, kElu = 1, kRelu = 2, kSilu = 3, kTanh = 4 };

}  // namespace landfall::policy
