#pragma once

#include <string>

#include "transfer/logs/columns.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// The most values that one log may have in the columns that are used. An hour of a humanoid at 1
// kHz has half as many.
inline constexpr size_t kMaxLogValues = 1'000'000'000;

// Reads one file in a single pass, and keeps those of the layout's signals that it has. Throws
// csv::Error.
Recording ReadLogFile(const std::string& path, const LogLayout& layout);

}  // namespace landfall::transfer
