#include "runtime/drivers/base/options.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"
#include "runtime/drive/number.h"

namespace landfall::drivers {

using csv::Shown;
using drive::BadInput;

Options::Options(std::span<const char* const> given, std::vector<std::string_view> known) {
  known.insert(known.end(), {"like", "timeout_ms"});
  for (const std::string_view option : given) {
    const size_t equals = option.find('=');
    const std::string key(option.substr(0, equals));
    if (equals == std::string_view::npos ||
        (key != "source" && std::ranges::count(known, key) == 0))
      throw BadInput("--option " + Shown(option) + " is not KEY=VALUE with one of the keys " +
                     Listed({known.begin(), known.end()}));
    if (!values_.emplace(key, option.substr(equals + 1)).second)
      throw BadInput("--option " + key + " is given twice");
  }
}

std::optional<std::string> Options::Find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string Options::Required(const std::string& key, std::string_view meaning) const {
  std::string value = Find(key).value_or("");
  if (value.empty()) throw BadInput("give --option " + key + "=" + std::string(meaning));
  return value;
}

double Options::Number(const std::string& key, double absent, double low, double high) const {
  const std::optional<std::string> text = Find(key);
  return text ? drive::ParseNumber("--option " + key, *text, low, high) : absent;
}

int Options::Integer(const std::string& key, int absent, int low, int high) const {
  const std::optional<std::string> text = Find(key);
  return text ? ParseInteger(key, *text, low, high) : absent;
}

std::string Options::Word(const std::string& key, const std::vector<std::string>& words) const {
  std::string word = Find(key).value_or(words.front());
  if (std::ranges::count(words, word) == 0)
    throw BadInput("--option " + key + ": " + Shown(word) + " is not one of " + Listed(words));
  return word;
}

std::vector<std::string> Items(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream text(list);
  for (std::string item; std::getline(text >> std::ws, item, ',');) items.push_back(item);
  return items;
}

std::string Listed(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  return list;
}

int ParseInteger(const std::string& key, std::string_view text, int low, int high) {
  const double value = drive::ParseNumber("--option " + key, text, low, high);
  if (value != std::round(value))
    throw BadInput("--option " + key + ": " + Shown(text) + " is not a whole number");
  return static_cast<int>(value);
}

}  // namespace landfall::drivers
