#include "common/base/output_folder.h"

#include <algorithm>
#include <map>
#include <optional>
#include <system_error>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/disk_fault.h"
#include "common/base/files.h"
#include "common/base/output_file.h"
#include "common/base/sha256.h"
#include "common/base/temporary_file.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

// The SHA-256 of each file, by its name.
using Manifest = std::map<std::string, std::string>;

// The format is that of sha256sum, so `sha256sum -c` verifies a copy.
std::string ManifestText(const Manifest& manifest) {
  std::string text = "# The files that Landfall wrote in this folder.\n";
  for (const auto& [name, digest] : manifest) absl::StrAppend(&text, digest, "  ", name, "\n");
  return text;
}

Manifest ParseManifest(const std::string& text) {
  Manifest manifest;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<std::string, std::string> entry =
        absl::StrSplit(line, absl::MaxSplits("  ", 1));
    if (IsPlainRelativePath(entry.second)) manifest.emplace(entry.second, entry.first);
  }
  return manifest;
}

absl::Status CheckFile(const fs::path& folder, const std::string& name, const Manifest& manifest,
                       const std::string& command) {
  // Behind a link, even a file with the listed checksum is the user's original.
  for (fs::path part = fs::path(name).parent_path(); !part.empty(); part = part.parent_path()) {
    std::error_code missing;
    const fs::file_status status = fs::symlink_status(folder / part, missing);
    if (fs::exists(status) && !fs::is_directory(status))
      return RefuseToReplace(folder / part, "is a symbolic link or a file, and not a folder");
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<std::string> earlier, ReadReplacedFile(folder / name));
  if (!earlier) return absl::OkStatus();
  const auto listed = manifest.find(name);
  if (listed == manifest.end())
    return RefuseToReplace(folder / name,
                           absl::StrCat("exists, and `landfall ", command, "` did not write it"));
  if (listed->second == Sha256Hex(*earlier)) return absl::OkStatus();
  return RefuseToReplace(folder / name,
                         absl::StrCat("was edited after `landfall ", command, "` wrote it"));
}

struct EarlierOutput {
  OutputFile manifest_file;
  Manifest manifest;
};

absl::StatusOr<EarlierOutput> CheckEarlierOutput(const fs::path& folder,
                                                 const std::string& command) {
  ABSL_ASSIGN_OR_RETURN(OutputFile file,
                        OutputFile::Claim(folder / OutputFolder::kManifest, {command}));
  ABSL_ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadReplacedFile(file.path()));
  if (!text && !CheckUnusedFolder(folder).ok())
    return RefuseToReplace(folder, absl::StrCat("holds files, and no ", OutputFolder::kManifest,
                                                " to show that `landfall ", command,
                                                "` wrote them and that they are unedited"));
  Manifest manifest = ParseManifest(text.value_or(""));
  for (const auto& [name, digest] : manifest) {
    ABSL_RETURN_IF_ERROR(CheckFile(folder, name, manifest, command));
  }
  return EarlierOutput{std::move(file), std::move(manifest)};
}

}  // namespace

absl::Status CheckUnusedFolder(const fs::path& folder) {
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(folder));
  std::error_code error;
  const fs::directory_iterator entries(ResolveNewFolders(folder), error);
  if (error == std::errc::no_such_file_or_directory ||
      (!error && std::ranges::all_of(entries, IsTemporaryFile)))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      folder.string() + " already exists and is not an empty folder; name a new or empty folder");
}

absl::StatusOr<OutputFolder> OutputFolder::Claim(fs::path path, std::string command) {
  path = ResolveNewFolders(path);
  ABSL_RETURN_IF_ERROR(CheckEarlierOutput(path, command).status());
  return OutputFolder(std::move(path), std::move(command));
}

absl::Status OutputFolder::Write(const NamedFiles& files) const {
  ABSL_ASSIGN_OR_RETURN(const EarlierOutput earlier, CheckEarlierOutput(path_, command_));
  Manifest next;
  for (const auto& [name, contents] : files) {
    ABSL_RETURN_IF_ERROR(CheckFile(path_, name, earlier.manifest, command_));
    next.emplace(name, Sha256Hex(contents));
  }
  for (const auto& [name, digest] : earlier.manifest) {
    std::error_code error;
    fs::remove(path_ / name, error);
    if (error) return WriteErrnoToStatus(error.value(), "cannot remove " + (path_ / name).string());
  }
  // The manifest comes first, so that every file in the folder is listed even after a crash.
  ABSL_RETURN_IF_ERROR(earlier.manifest_file.Write(ManifestText(next)));
  for (const auto& [name, contents] : files) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(path_ / name, contents));
  }
  return absl::OkStatus();
}

}  // namespace landfall
