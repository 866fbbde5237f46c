#include "transfer/logs/heading.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "transfer/logs/units.h"

namespace landfall::transfer {
namespace {

constexpr std::string_view kOpening = "[({<";
constexpr std::string_view kClosing = "])}>";
constexpr std::string_view kSeparators = "_ ./:,-";
// The longest unit has three words, as in "deg_per_s".
constexpr size_t kMaxUnitWords = 3;

bool IsAmong(std::string_view word, std::string_view list) {
  const std::vector<std::string_view> words = absl::StrSplit(list, ' ');
  return std::ranges::count(words, absl::AsciiStrToLower(word)) > 0;
}

// The text between the brackets, if one pair of brackets encloses all of `text`.
std::optional<std::string_view> Enclosed(std::string_view text) {
  const size_t kind = text.empty() ? std::string_view::npos : kOpening.find(text.front());
  if (kind == std::string_view::npos || text.back() != kClosing[kind]) return std::nullopt;
  return absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
}

// Whether bracketed text is a label and not a unit: an index, a joint, or a word such as
// "measured".
bool IsLabel(std::string_view enclosed) {
  return std::ranges::all_of(enclosed, absl::ascii_isdigit) ||
         absl::StrContains(enclosed, kJointMark) ||
         IsAmong(enclosed,
                 "actual cmd command commanded desired filtered goal left meas measured ref "
                 "reference right setpoint target unwrapped wrapped");
}

// The unit in the last pair of brackets that holds one. An unknown unit counts only at the end of
// `form`.
std::optional<std::string> UnitInBrackets(std::string_view form) {
  for (size_t end = form.size(); end > 0; --end) {
    const size_t kind = kClosing.find(form[end - 1]);
    if (kind == std::string_view::npos) continue;
    const size_t start = form.rfind(kOpening[kind], end - 1);
    if (start == std::string_view::npos) continue;
    const std::string_view brackets = form.substr(start, end - start);
    const std::string_view enclosed = Enclosed(brackets).value_or("");
    if (!IsLabel(enclosed) && (end == form.size() || IsUnit(enclosed))) return UnitInCell(brackets);
  }
  return std::nullopt;
}

// Finds a unit that is not in brackets, which has to be a known one. A unit that is also a word or
// an initial counts only at the end, and only if it suits the column: "x_m" may be in metres, but
// the "m" of the angle "q_m" means "measured".
std::string UnitInWords(std::string_view form, std::string_view si) {
  const std::vector<std::string_view> words = absl::StrSplit(
      form,
      absl::ByAnyChar(absl::StrCat(kSeparators, kOpening, kClosing, kJointMark, "0123456789")),
      absl::SkipEmpty());
  for (size_t first = 0; first < words.size(); ++first) {
    const std::string_view word = words[first];
    if (IsAmong(word, "in h") || word.data() == form.data()) continue;
    const bool is_ambiguous = word.size() == 1 || IsAmong(word,
                                                          "cm feet foot ft min mn ms ns rev "
                                                          "sec second steps turn um us");
    for (size_t count = std::min(kMaxUnitWords, words.size() - first); count > 0; --count) {
      const std::string_view last = words[first + count - 1];
      std::string unit(word.begin(), last.end());
      const bool is_at_end = last.data() + last.size() == form.data() + form.size();
      if (IsUnit(si) && FactorToSi(unit, si) && (is_at_end || !is_ambiguous)) return unit;
      if (is_at_end && (!is_ambiguous || word == "%") && IsUnit(unit)) return unit;
    }
  }
  return "";
}

}  // namespace

HeadingMatch MatchHeading(std::string_view heading, std::string_view name, std::string_view si) {
  if (!absl::StartsWithIgnoreCase(heading, name)) return HeadingMatch::kNone;
  if (heading.size() == name.size())
    return heading == name ? HeadingMatch::kSame : HeadingMatch::kOtherCase;
  const std::string_view rest = heading.substr(name.size());
  std::string_view unit = rest.substr(std::min(rest.size(), rest.find_first_not_of(kSeparators)));
  if (const std::optional<std::string_view> enclosed = Enclosed(unit)) {
    if (FactorToSi(*enclosed, si)) return HeadingMatch::kWithUnit;
    const bool is_plain_number = rest.starts_with(' ') && (enclosed->empty() || enclosed == "1");
    return IsLabel(*enclosed) && !is_plain_number ? HeadingMatch::kNone
                                                  : HeadingMatch::kWithOtherUnit;
  }
  if (unit.size() == rest.size()) return HeadingMatch::kNone;
  if (!absl::ConsumePrefix(&unit, "in ")) absl::ConsumePrefix(&unit, "in_");
  if (unit.empty() || UnitInWords(rest, si) != unit) return HeadingMatch::kNone;
  return FactorToSi(unit, si) ? HeadingMatch::kWithUnit : HeadingMatch::kWithOtherUnit;
}

std::string UnitInHeading(std::string_view heading, const ColumnName& name, std::string_view si) {
  const std::string_view rest = heading.substr(name.text.size());
  // The text after the name and the name itself are searched separately, so that their words never
  // combine into one unit.
  for (const std::string_view part : {rest, std::string_view(name.form)}) {
    std::string unit = UnitInBrackets(part).value_or(UnitInWords(part, si));
    if (!unit.empty()) return unit;
  }
  return "";
}

std::string UnitInCell(std::string_view cell) {
  const std::string_view unit = Enclosed(cell).value_or(cell);
  return IsAmong(unit, "- -- 1 none n/a unitless utc unix epoch") ? "" : std::string(unit);
}

}  // namespace landfall::transfer
