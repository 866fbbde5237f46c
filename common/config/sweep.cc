#include "common/config/sweep.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::config {
namespace {

// Splits at the commas that are outside brackets and quotes.
std::vector<std::string> SplitValues(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char letter : text) {
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += letter;
  }
  return values;
}

}  // namespace

absl::StatusOr<std::vector<std::vector<std::string>>> ExpandSweeps(
    std::span<const std::string> sweeps) {
  std::vector<std::vector<std::string>> combinations(1);
  for (const std::string_view sweep : sweeps) {
    const size_t equals = sweep.find('=');
    if (equals == std::string_view::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("--sweep ", Quoted(sweep), ": expected key=a,b,c, as in seed=1,2,3"));
    }
    const std::vector<std::string> values = SplitValues(sweep.substr(equals + 1));
    if (combinations.size() * values.size() > kMaxSweepSize) {
      return absl::InvalidArgumentError(
          absl::StrCat("--sweep: the values give more than ", kMaxSweepSize,
                       " combinations; split them into several sweeps"));
    }
    for (const std::vector<std::string>& earlier : std::exchange(combinations, {})) {
      for (const std::string& value : values) {
        combinations.emplace_back(earlier).push_back(
            absl::StrCat(sweep.substr(0, equals + 1), absl::StripAsciiWhitespace(value)));
      }
    }
  }
  return combinations;
}

}  // namespace landfall::config
