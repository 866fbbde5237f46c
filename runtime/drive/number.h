#pragma once

#include <charconv>
#include <sstream>
#include <string>
#include <string_view>

#include "runtime/drive/error.h"

namespace landfall::drive {

// Reads the value of a flag. Throws BadInput.
inline double ParseNumber(const std::string& flag, std::string_view text, double low, double high) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && value >= low && value <= high) return value;
  std::ostringstream message;
  message << flag << ": '" << text << "' is not a number from " << low << " to " << high;
  throw BadInput(message.str());
}

}  // namespace landfall::drive
