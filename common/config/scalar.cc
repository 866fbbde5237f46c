#include "common/config/scalar.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::config {

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separator = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                           absl::ascii_isdigit(text[i - 1]) && absl::ascii_isdigit(text[i + 1]);
    if (!separator) digits += text[i];
  }
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<bool> ParseFlag(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::string DescribeNumber(double min, double max, bool whole) {
  const std::string_view noun = whole ? "a whole number" : "a number";
  if (std::isinf(min) && std::isinf(max)) return std::string(noun);
  if (std::isinf(max)) return absl::StrCat(noun, " of at least ", NumberText(min));
  if (std::isinf(min)) return absl::StrCat(noun, " of at most ", NumberText(max));
  return absl::StrCat(noun, " from ", NumberText(min), " to ", NumberText(max));
}

bool IsName(std::string_view name) {
  return !name.empty() && name.size() <= kLongestName && absl::ascii_isalpha(name.front()) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace landfall::config
