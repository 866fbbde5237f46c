#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace landfall {

// Formats a user's text for a message: in single quotes, truncated if long, and with control
// characters escaped.
std::string Quoted(std::string_view text);

// Makes another program's text safe for a log or a message. It keeps at most `longest` bytes, and
// replaces each one that is not printable ASCII with '?'.
std::string PrintableText(std::string_view text, size_t longest = 1000);

// The ending for a message about an unknown name: "did you mean 'x'?" for a near miss, and
// otherwise the nearest name with the list to choose from.
std::string Suggest(std::string_view unknown, std::span<const std::string> known);

// The shortest text that reads back as exactly `value`.
std::string NumberText(double value);

// Formats 1234567 as "1,234,567".
std::string WithCommas(int64_t value);

}  // namespace landfall
