// Finds the scales and offsets that convert a log's columns to SI units.
#pragma once

#include <optional>
#include <string_view>

#include "transfer/logs/columns.h"

namespace landfall::transfer {

// Parses a date and time into seconds since 1970, or a time of day into seconds since midnight.
// Returns nullopt for any other text.
std::optional<double> ParseDate(std::string_view text);

// Sets the binding's scales and offsets from the rig's keys, and from every unit that the file
// states: in a heading, or in a row of units above or below the header. Moves the reader from the
// header to the first row of data, and returns false if there is none. Throws csv::Error for a unit
// that it cannot convert.
bool BindUnits(const LogLayout& layout, csv::Reader& reader, Binding& binding);

}  // namespace landfall::transfer
