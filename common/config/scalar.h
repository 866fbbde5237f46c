#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace landfall::config {

// A finite decimal number, as in "-0.5", "4e6" or "4_000_000". "010" is ten.
std::optional<double> ParseNumber(std::string_view text);

// "true" or "false" in any letter case.
std::optional<bool> ParseFlag(std::string_view text);

// "a number of at least 0", "a whole number from 1 to 4" ...; infinite limits are left out.
std::string DescribeNumber(double min, double max, bool whole = false);

inline constexpr size_t kLongestName = 64;

// Whether it can name a term or a track. Such names become column headings and metric labels.
bool IsName(std::string_view name);

}  // namespace landfall::config
