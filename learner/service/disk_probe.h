#pragma once

#include <cstddef>
#include <filesystem>

#include "absl/status/status.h"

namespace landfall::learner {

// Tests the disk by allocating a file of `bytes` in `folder` and removing it again. Every error
// returned is marked as a disk fault. A missing folder is no error. Only one thread at a time may
// probe a folder.
absl::Status ProbeDisk(const std::filesystem::path& folder, size_t bytes);

// The size of the largest file under `folder`, which is the free space needed to replace that file
// atomically.
size_t LargestFileBytes(const std::filesystem::path& folder);

}  // namespace landfall::learner
