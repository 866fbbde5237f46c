#include "learner/service/disk_probe.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "common/base/disk_fault.h"
#include "common/base/text.h"

namespace landfall::learner {

namespace fs = std::filesystem;

absl::Status ProbeDisk(const fs::path& folder, size_t bytes) {
  const fs::path path = folder / kProbeFile;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  int error = file < 0 ? errno : 0;
  if (file >= 0) {
    // Without a name, the file is freed even if the learner dies now.
    unlink(path.c_str());
    error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
    close(file);
  }
  // A missing folder, an interrupted call and a lack of descriptors say nothing about the disk.
  for (const int harmless : {0, ENOENT, EINTR, EMFILE, ENFILE}) {
    if (error == harmless) return absl::OkStatus();
  }
  const std::string message =
      absl::StrCat("cannot write ", WithCommas(static_cast<int64_t>(bytes)), " bytes in ",
                   folder.string(), ": ", std::generic_category().message(error));
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return DiskFaultError(is_full ? DiskFault::kFull : DiskFault::kUnwritable, message);
}

double FreeDiskBytes(const fs::path& folder) {
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  return error ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(space.available);
}

size_t LargestFileBytes(const fs::path& folder) {
  size_t largest = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code no_file;
    const size_t bytes = entry->file_size(no_file);
    if (!no_file) largest = std::max(largest, bytes);
  }
  return largest;
}

}  // namespace landfall::learner
