#pragma once

#include <cstddef>
#include <filesystem>

#include "absl/status/status.h"

namespace landfall::learner {

// The file that ProbeDisk allocates.
inline constexpr const char* kProbeFile = "probe.tmp";

// Tests the disk by allocating a file of `bytes` in `folder` and removing it again. Every error
// returned is marked as a disk fault. A missing folder is no error. Only one thread at a time may
// probe a folder.
absl::Status ProbeDisk(const std::filesystem::path& folder, size_t bytes);

// The bytes that this user may still write on the disk of `folder`, or NaN if that is unknown.
double FreeDiskBytes(const std::filesystem::path& folder);

// The size of the largest file under `folder`, which is the free space needed to replace that file
// atomically.
size_t LargestFileBytes(const std::filesystem::path& folder);

}  // namespace landfall::learner
