#pragma once

#include <string>
#include <string_view>

namespace landfall::drive {

// Returns `text` as a quoted JSON string. A path or a driver's message may hold bytes that are not
// valid UTF-8, and each of those becomes '?'.
std::string JsonText(std::string_view text);

}  // namespace landfall::drive
