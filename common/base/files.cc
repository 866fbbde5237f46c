#include "common/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/disk_fault.h"
#include "common/base/temporary_file.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

absl::Status LastError(std::string_view action, const fs::path& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.string()));
}

// LastError for a call that changes the disk, where the error may be a disk fault.
absl::Status LastWriteError(std::string_view action, const fs::path& path) {
  const int error = errno;
  return WriteErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.string()));
}

}  // namespace

absl::Status SyncFolder(const fs::path& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return LastError("open", path);
  const absl::Cleanup closer = [folder] { close(folder); };
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  return fsync(folder) == 0 || errno == EINVAL ? absl::OkStatus() : LastWriteError("sync", path);
}

absl::Status CheckNewOrEmpty(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder, error) ||
      (fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      folder.string() + " already exists and is not an empty folder; name a new or empty folder");
}

bool IsPlainRelativePath(std::string_view path) {
  constexpr size_t kLongestPath = 1024;
  constexpr size_t kLongestPart = 200;
  const auto is_odd = [](char c) { return c == ':' || c == '\\' || absl::ascii_iscntrl(c); };
  if (path.size() > kLongestPath || std::ranges::any_of(path, is_odd)) return false;
  return absl::c_none_of(absl::StrSplit(path, '/'), [](std::string_view part) {
    return part.empty() || part == "." || part == ".." || part.size() > kLongestPart;
  });
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t max_bytes) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return LastError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info{};
  if (fstat(file, &info) != 0) return LastError("read", path);
  if (!S_ISREG(info.st_mode)) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " is not a regular file"));
  }
  if (std::cmp_greater(info.st_size, max_bytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), " has ", info.st_size, " bytes; the limit is ", max_bytes));
  }
  std::string contents(info.st_size, '\0');
  size_t filled = 0;
  while (filled < contents.size()) {
    const ssize_t count = read(file, &contents[filled], contents.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return LastError("read", path);
    if (count > 0) filled += count;
  }
  contents.resize(filled);
  return contents;
}

absl::Status WriteFileAtomically(const fs::path& path, std::string_view contents) {
  return WriteAndRename(TemporaryFileFor(path), path, contents);
}

absl::Status AppendToFile(const fs::path& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0666);
  if (file < 0) return LastWriteError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  while (!contents.empty()) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return LastWriteError("write", path);
    if (written > 0) contents.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status CreateFolders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return WriteErrnoToStatus(error.value(), absl::StrCat("cannot create ", path.string()));
}

absl::StatusOr<FolderLock> FolderLock::Acquire(const fs::path& folder) {
  FolderLock lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.descriptor_ < 0) return LastError("open", folder);
  if (flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return LastError("lock", folder);
  return absl::FailedPreconditionError(
      absl::StrCat(folder.string(), " is in use by another Landfall process"));
}

FolderLock::FolderLock(FolderLock&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace landfall
