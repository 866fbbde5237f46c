// What the Bullet engine is declared to account for, in MuJoCo's own names. Whatever is not
// declared here is listed as lacking, so a feature that MuJoCo gains is listed by default.
#pragma once

#include <string_view>

namespace landfall::sim::bullet {

// Whether an array of mjModel or a member of mjOption is implemented, cannot affect motion, or has
// a sentence of its own in Differences.
bool AccountsForField(std::string_view name);

// The same for mjOption's `disableflags` and `enableflags`, as masks.
int AccountedDisableFlags();
int AccountedEnableFlags();

}  // namespace landfall::sim::bullet
