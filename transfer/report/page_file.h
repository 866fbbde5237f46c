#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace landfall::transfer {

// Where a report goes: the user's `--out`, or else `usual`. Its folder is made and its name checked
// now, which is better than after minutes of work.
absl::StatusOr<std::filesystem::path> PreparePageFile(const std::string& out,
                                                      const std::filesystem::path& usual);

}  // namespace landfall::transfer
