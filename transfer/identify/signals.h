#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "common/base/random.h"

namespace landfall::transfer {

inline constexpr std::array<std::string_view, 3> kSignalKinds = {"chirp", "multisine", "steps"};

// The bounds of one joint's test signal, in the unit of its target and in seconds.
struct SignalBounds {
  double amplitude;
  double speed;
  double acceleration;
  double low_hz;
  double high_hz;
};

// Returns `rows` values, `period_s` apart, that start and end at rest at 0. The kind "steps" obeys
// the speed bound, and leaves the acceleration to the servo.
std::vector<double> TestSignal(std::string_view kind, const SignalBounds& bounds, size_t rows,
                               double period_s, Random random);

}  // namespace landfall::transfer
