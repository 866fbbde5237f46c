// Declares which of MuJoCo's fields and flags the Bullet engine accounts for. Anything else is
// reported as missing in Bullet, so a feature that MuJoCo gains is reported by default.
#pragma once

#include <string_view>

namespace landfall::sim::bullet {

// Whether an array of mjModel or a member of mjOption is implemented, cannot affect motion, or has
// a sentence of its own in Differences.
bool AccountsForField(std::string_view name);

// The bits of mjOption's `disableflags` and `enableflags` that the engine accounts for.
int AccountedDisableFlags();
int AccountedEnableFlags();

}  // namespace landfall::sim::bullet
