#include "common/base/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

// The largest output is a video, and MP4's sizes have 32 bits.
constexpr size_t kLargestOutputBytes = size_t{1} << 32;

// Unlike fs::exists, this also sees a symbolic link that leads nowhere.
bool IsTaken(const fs::path& path) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(path, unknown));
}

absl::Status KeepCopy(const fs::path& path, std::string_view contents) {
  for (int number = 1;; ++number) {
    const fs::path copy = fs::path(path).replace_extension(
        absl::StrCat(".old", number > 1 ? absl::StrCat(number) : "", path.extension().string()));
    if (IsTaken(copy)) continue;
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(copy, contents));
    LOG(INFO) << path.string() << " has no checksum to show that it is unedited, so it is kept as "
              << copy.string();
    return absl::OkStatus();
  }
}

}  // namespace

absl::Status RefuseToReplace(const fs::path& path, std::string_view reason) {
  return absl::InvalidArgumentError(
      absl::StrCat(path.string(), " ", reason, "; move it away, or choose another --out"));
}

absl::StatusOr<std::optional<std::string>> ReadReplacedFile(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (status.type() == fs::file_type::not_found) return std::nullopt;
  if (error)
    return absl::InvalidArgumentError(
        absl::StrCat("cannot write ", path.string(), ": ", error.message()));
  if (fs::is_symlink(status)) return RefuseToReplace(path, "is a symbolic link");
  if (!fs::is_regular_file(status)) return RefuseToReplace(path, "is not a regular file");
  absl::StatusOr<std::string> contents = ReadFile(path, kLargestOutputBytes);
  if (contents.ok()) return *std::move(contents);
  return RefuseToReplace(
      path, absl::StrCat("exists, and cannot be checked (", contents.status().message(), ")"));
}

fs::path ResolveNewFolders(const fs::path& folder) {
  fs::path resolved;
  for (const fs::path& part : folder) {
    const bool leaves_new_folder = part == ".." && !resolved.empty() && !IsTaken(resolved);
    if (part != ".") resolved = leaves_new_folder ? resolved.parent_path() : resolved / part;
  }
  return resolved.empty() && !folder.empty() ? "." : resolved;
}

absl::Status CheckWritableFolder(const fs::path& folder) {
  fs::path nearest = folder;
  while (nearest.has_relative_path() && !IsTaken(nearest)) nearest = nearest.parent_path();
  if (nearest.empty()) nearest = ".";
  // With the dot, a file in the place of a folder is an error too.
  if (eaccess((nearest / ".").c_str(), W_OK | X_OK) == 0) return absl::OkStatus();
  const std::error_code error(errno, std::generic_category());
  return absl::InvalidArgumentError(absl::StrCat("cannot write in ", nearest.string(), ": ",
                                                 error.message(), "; choose another --out"));
}

absl::StatusOr<OutputFile> OutputFile::Claim(fs::path path, Options options) {
  if (!path.has_filename())
    return absl::InvalidArgumentError("--out: " + Quoted(path.string()) + " must name a file");
  OutputFile file(std::move(path), std::move(options));
  ABSL_RETURN_IF_ERROR(file.CheckReplaceable().status());
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(file.path().parent_path()));
  return file;
}

absl::StatusOr<std::optional<std::string>> OutputFile::CheckReplaceable() const {
  const fs::path file = ResolveNewFolders(path_.parent_path()) / path_.filename();
  ABSL_ASSIGN_OR_RETURN(std::optional<std::string> earlier, ReadReplacedFile(file));
  if (!earlier) return std::nullopt;
  const std::string& start = options_.start_in_release_0_1;
  if (!start.empty() && earlier->starts_with(start)) return earlier;

  const std::string command = absl::StrCat("`landfall ", options_.command, "`");
  const ChecksumState checksum = VerifyChecksum(*std::move(earlier), options_.command);
  if (checksum == ChecksumState::kAbsent)
    return RefuseToReplace(path_, absl::StrCat("exists, and ", command,
                                               " did not write it, or left no checksum in it to "
                                               "show that it is unedited"));
  if (checksum == ChecksumState::kWrong)
    return RefuseToReplace(path_, absl::StrCat("was edited after ", command, " wrote it"));
  for (const std::string& input : options_.inputs) {
    if (std::error_code missing; fs::equivalent(input, file, missing))
      return absl::InvalidArgumentError(
          absl::StrCat(path_.string(), " is also an input of ", command, "; choose another --out"));
  }
  return std::nullopt;
}

absl::Status OutputFile::Write(std::string contents) const {
  ABSL_ASSIGN_OR_RETURN(const std::optional<std::string> to_keep, CheckReplaceable());
  if (to_keep) {
    ABSL_RETURN_IF_ERROR(KeepCopy(path_, *to_keep));
  }
  return WriteFileAtomically(path_,
                             WithChecksum(std::move(contents), options_.format, options_.command));
}

}  // namespace landfall
