#pragma once

#include <cstddef>
#include <filesystem>

#include "absl/status/status.h"
#include "common/store/run_state.h"

namespace landfall::learner {

// Whether the error's code is that of a full disk, or of one that refuses writes. Training gives
// these two codes only for its files.
bool IsDiskFault(const absl::Status& failure);

// A summary's `waiting_for` while that fault lasts.
store::WaitReason RemedyFor(const absl::Status& disk_fault);

// Makes a file of `bytes` in `folder` and removes it again. Any error is a disk fault; a folder
// that is missing is none. One thread at a time may probe a folder.
absl::Status ProbeDisk(const std::filesystem::path& folder, size_t bytes);

// The size of the largest file under `folder`, which is the room that replacing it needs.
size_t LargestFileBytes(const std::filesystem::path& folder);

}  // namespace landfall::learner
