#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/output_file.h"

namespace landfall::transfer {

// Claims the HTML file to which `command` will write its report: `out`, the value of the user's
// --out, or `usual` if that is empty.
absl::StatusOr<OutputFile> ClaimPageFile(const std::string& command, const std::string& out,
                                         const std::filesystem::path& usual);

}  // namespace landfall::transfer
