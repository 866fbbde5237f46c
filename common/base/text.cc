#include "common/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace landfall {
namespace {

constexpr size_t kLongestName = 80;
constexpr size_t kLongestList = 30;

// Levenshtein's distance, ignoring letter case.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < to.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(to[j]);
      const size_t replaced = diagonal + (same ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Quoted(std::string_view text) {
  return absl::StrCat("'", absl::Utf8SafeCHexEscape(text.substr(0, kLongestName)),
                      text.size() > kLongestName ? "...'" : "'");
}

std::string PrintableText(std::string_view text, size_t longest) {
  std::string printable(text.substr(0, longest));
  std::ranges::replace_if(printable, [](char c) { return !absl::ascii_isprint(c); }, '?');
  return printable;
}

std::string Suggest(std::string_view unknown, std::span<const std::string> known) {
  if (known.empty()) return "there are none to choose from";
  unknown = unknown.substr(0, kLongestName);
  const auto distance = [unknown](std::string_view name) {
    // A name that only lacks its unit, as "latency" does, is a near miss.
    const bool lacks_suffix = name.starts_with(absl::StrCat(unknown, "_"));
    return lacks_suffix ? 1 : EditDistance(unknown, name.substr(0, kLongestName));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, unknown.size() / 3)) {
    return absl::StrCat("did you mean ", Quoted(nearest), "?");
  }
  return absl::StrCat("the nearest is ", Quoted(nearest), " (valid: ",
                      absl::StrJoin(known.first(std::min(known.size(), kLongestList)), ", "),
                      known.size() > kLongestList ? ", ...)" : ")");
}

std::string NumberText(double value) {
  const double size = std::abs(value);
  const bool plain = value == 0 || (size >= 1e-4 && size < 1e9);
  std::array<char, 64> text{};
  const auto end = plain ? std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed)
                         : std::to_chars(text.begin(), text.end(), value);
  return {text.data(), end.ptr};
}

std::string WithCommas(int64_t value) {
  std::string text = absl::StrCat(value);
  const int first_digit = value < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3) text.insert(at, ",");
  return text;
}

}  // namespace landfall
