#include "common/base/temporary_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/disk_fault.h"
#include "common/base/files.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".landfall-";
constexpr std::string_view kSuffix = ".tmp";

// Returns the errno of the call that failed, or 0.
int WriteAndSync(const fs::path& path, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  if (file == nullptr) return errno;
  const absl::Cleanup closer = [file] { static_cast<void>(std::fclose(file)); };
  const bool written =
      contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file) == 1;
  return written && std::fflush(file) == 0 && fsync(fileno(file)) == 0 ? 0 : errno;
}

}  // namespace

fs::path TemporaryFileFor(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / absl::StrFormat("%s%08x%08x%s", kPrefix, random(), random(), kSuffix);
}

bool IsTemporaryFile(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with(kPrefix) && name.ends_with(kSuffix);
}

absl::Status WriteAndRename(const fs::path& temporary, const fs::path& path,
                            std::string_view contents) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  ABSL_RETURN_IF_ERROR(CreateFolders(folder));
  absl::Cleanup remover = [&temporary] { unlink(temporary.c_str()); };
  int error = WriteAndSync(temporary, contents);
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) return WriteErrnoToStatus(error, absl::StrCat("cannot write ", path.string()));
  std::move(remover).Cancel();
  return SyncFolder(folder);
}

}  // namespace landfall
