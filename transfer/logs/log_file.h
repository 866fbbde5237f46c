#pragma once

#include <string>

#include "transfer/logs/columns.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// Of the columns that are used. An hour of a humanoid at 1 kHz has half as many.
inline constexpr size_t kMostLogValues = 1'000'000'000;

// One file, in one pass, with whichever of the layout's signals it has. Throws csv::Error.
Recording ReadLogFile(const std::string& path, const LogLayout& layout);

}  // namespace landfall::transfer
