#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace landfall::config {

// Parses a finite decimal number, as in "-0.5", "4e6" or "4_000_000". "010" is ten.
std::optional<double> ParseNumber(std::string_view text);

// Parses "true" or "false" in any letter case.
std::optional<bool> ParseFlag(std::string_view text);

// Describes a range for a message, as in "a number of at least 0" or "a whole number from 1 to 4".
// Infinite limits are left out.
std::string DescribeNumber(double min, double max, bool whole = false);

inline constexpr size_t kLongestName = 64;

// Whether `name` is valid for a term or a track. Such names become column headings and metric
// labels.
bool IsName(std::string_view name);

}  // namespace landfall::config
