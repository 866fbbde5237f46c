// Parses units as people and programs spell them, such as "mNm", "N·m", "deg/s", "newton-mm" and
// "rad s^-1".
#pragma once

#include <numbers>
#include <optional>
#include <string>
#include <string_view>

namespace landfall::transfer {

// One revolution, in rad.
inline constexpr double kTurn = 2 * std::numbers::pi;

// The factor that converts a number in `unit` to the SI unit `si`, such as "rad/s". Returns nullopt
// if `unit` is unknown or measures another quantity. If `si` is not a known unit, `unit` has to be
// the same text or an SI unit.
std::optional<double> FactorToSi(std::string_view unit, std::string_view si);

// Whether `text` is a unit of any quantity, including device units that need a scale, such as "mA"
// and "ticks".
bool IsUnit(std::string_view text);

// Lists some of the units that convert to `si`, for use in an error message.
std::string ExampleUnits(std::string_view si);

}  // namespace landfall::transfer
