#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::drivers {

// A driver's KEY=VALUE options. Every method throws drive::BadInput for a value that it cannot use.
class Options {
 public:
  // `known` are the driver's own keys, beside those that all shipped drivers have.
  Options(std::span<const char* const> given, std::vector<std::string_view> known);

  [[nodiscard]] std::optional<std::string> Find(const std::string& key) const;
  // `meaning` completes the sentence "give --option KEY=".
  [[nodiscard]] std::string Required(const std::string& key, std::string_view meaning) const;
  [[nodiscard]] double Number(const std::string& key, double absent, double low, double high) const;
  [[nodiscard]] int Integer(const std::string& key, int absent, int low, int high) const;
  // One of `words`, which is the first if the key is absent.
  [[nodiscard]] std::string Word(const std::string& key,
                                 const std::vector<std::string>& words) const;

 private:
  std::map<std::string, std::string> values_;
};

// The items of a list with commas between them.
std::vector<std::string> Items(const std::string& list);
std::string Listed(const std::vector<std::string>& items);
// Reads the value of the option `key`, or a part of it.
int ParseInteger(const std::string& key, std::string_view text, int low, int high);

}  // namespace landfall::drivers
