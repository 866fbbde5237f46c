#pragma once

#include <cstddef>
#include <filesystem>

#include "absl/status/status.h"

namespace landfall::learner {

// Makes a file of `bytes` in `folder` and removes it again. Any error is a disk fault; a folder
// that is missing is none. One thread at a time may probe a folder.
absl::Status ProbeDisk(const std::filesystem::path& folder, size_t bytes);

// The size of the largest file under `folder`, which is the room that replacing it needs.
size_t LargestFileBytes(const std::filesystem::path& folder);

}  // namespace landfall::learner
