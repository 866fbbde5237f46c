#include "cli/init/draft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/config/scalar.h"
#include "nlohmann/json.hpp"

namespace landfall::init {
namespace {

std::string Wrapped(char open, const std::vector<std::string>& items, char close) {
  constexpr size_t kWidth = 90;
  std::string text(1, open);
  // The key has taken some of the first line.
  size_t column = 20;
  for (const std::string& item : items) {
    const bool breaks = column + item.size() > kWidth;
    if (text.size() > 1) text += breaks ? ",\n      " : ", ";
    column = (breaks ? 0 : column) + item.size() + 2;
    text += item;
  }
  return text + close;
}

}  // namespace

std::string Name(const std::string& name) {
  const bool is_plain =
      config::IsName(name) && !config::ParseFlag(name) && absl::AsciiStrToLower(name) != "null";
  // A JSON string is also a valid YAML string.
  return is_plain
             ? name
             : nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ShortNumber(double value) {
  if (std::abs(value) < 1e-12) return "0";
  return std::abs(value) >= 100 ? absl::StrFormat("%.0f", value) : absl::StrFormat("%.3g", value);
}

std::string List(std::span<const std::string> names) {
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), Name);
  return Wrapped('[', items, ']');
}

std::string ByName(std::span<const std::string> names, std::span<const double> values,
                   std::string (*write)(double)) {
  if (std::ranges::all_of(values, [&](double value) { return write(value) == write(values[0]); }))
    return write(values[0]);
  std::vector<std::string> items;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!std::isnan(values[i]))
      items.push_back(absl::StrCat(Name(names[i]), ": ", write(values[i])));
  }
  return Wrapped('{', items, '}');
}

void AddSymmetry(std::span<const std::string> left, std::span<const std::string> right,
                 const Tuning& tuning, Draft& draft) {
  using Pair = std::pair<const char*, const char*>;
  constexpr std::array<Pair, 9> kUsual = {{{"left", "right"},
                                           {"Left", "Right"},
                                           {"LEFT", "RIGHT"},
                                           {"_l_", "_r_"},
                                           {"_L_", "_R_"},
                                           {"L_", "R_"},
                                           {"l_", "r_"},
                                           {"_L", "_R"},
                                           {"_l", "_r"}}};
  std::set<std::string> entries;
  for (const std::string& name : left) {
    const auto* words = std::ranges::find_if(kUsual, [&](const Pair& pair) {
      return std::ranges::count(right, absl::StrReplaceAll(name, {{pair.first, pair.second}})) > 0;
    });
    if (words == kUsual.end()) return;
    entries.insert(absl::StrCat(Name(words->first), ": ", Name(words->second)));
  }
  if (entries.empty() || !tuning.tries_symmetry) return;
  absl::StrAppend(&draft.robot, "  mirror: ", Wrapped('{', {entries.begin(), entries.end()}, '}'),
                  "\n");
  draft.rest += "\nnetwork: {symmetric: true}\n";
}

bool IsAnyStated(std::span<const double> values) {
  return !std::ranges::all_of(values, [](double value) { return std::isnan(value); });
}

std::string RobotKey(std::string_view key, std::span<const std::string> names,
                     std::span<const double> values, std::string_view comment) {
  if (!IsAnyStated(values)) return "";
  return absl::StrCat(comment.empty() ? "" : absl::StrCat("  # ", comment, "\n"), "  ", key, ": ",
                      ByName(names, values), "\n");
}

}  // namespace landfall::init
