// File operations. Those that write mark an error that a full or unwritable disk caused; see
// disk_fault.h.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace landfall {

// Reads a whole regular file. A file larger than `max_bytes` is refused unread.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes);

// Writes under a temporary name, syncs and renames, so a crash leaves the old file or the new one.
// Creates missing folders.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view contents);

// Appends without syncing.
absl::Status AppendToFile(const std::filesystem::path& path, std::string_view contents);

absl::Status CreateFolders(const std::filesystem::path& path);

// Returns InvalidArgument unless filling `folder` would overwrite nothing.
absl::Status CheckNewOrEmpty(const std::filesystem::path& folder);

// Whether `path` names a file inside whatever folder it is joined to: it is relative, and has no
// empty, "." or ".." part, and no ':', '\' or control character.
bool IsPlainRelativePath(std::string_view path);

// Makes a rename or a new file in this folder survive a crash.
absl::Status SyncFolder(const std::filesystem::path& path);

// Locks a folder against other processes until this object is destroyed or this process dies.
class FolderLock {
 public:
  static absl::StatusOr<FolderLock> Acquire(const std::filesystem::path& folder);

  FolderLock(FolderLock&& other) noexcept;
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock();

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace landfall
