#pragma once

#include <optional>
#include <string>

#include "sim/engine/world.h"

namespace landfall::sim::lanes {

// The first feature of the world that the lanes engine cannot simulate as MuJoCo does, as a phrase
// that completes "lanes do not support". It is empty if they support all of it.
std::optional<std::string> UnsupportedFeature(const World& world);

}  // namespace landfall::sim::lanes
