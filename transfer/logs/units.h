// Units as people and their programs spell them: "mNm", "N·m", "deg/s", "newton-mm", "rad s^-1".
#pragma once

#include <numbers>
#include <optional>
#include <string>
#include <string_view>

namespace landfall::transfer {

// One revolution, in rad.
inline constexpr double kTurn = 2 * std::numbers::pi;

// What turns a number in `unit` into one in `si`, such as "rad/s". Nothing if `unit` is unknown or
// measures something else. If `si` is no known unit, only itself and SI units are accepted.
std::optional<double> FactorToSi(std::string_view unit, std::string_view si);

// Whether it is a unit of anything, including those that need a scale, such as "mA" and "ticks".
bool IsUnit(std::string_view text);

// For a message: some of the units that convert to `si`.
std::string UnitsLike(std::string_view si);

}  // namespace landfall::transfer
