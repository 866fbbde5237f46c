#include "common/rpc/download.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::rpc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTemporaryFolder = ".landfall-fetch.partial";

absl::StatusOr<std::vector<fs::path>> NamesIn(const fs::path& folder) {
  std::vector<fs::path> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + folder.string());
  return names;
}

absl::Status CheckEmpty(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return CheckNewOrEmpty(folder);
  ABSL_ASSIGN_OR_RETURN(const std::vector<fs::path> names, NamesIn(folder));
  for (const fs::path& name : names) {
    if (name == kTemporaryFolder ||
        (name == "lost+found" && fs::is_directory(folder / name, error)))
      continue;
    return absl::InvalidArgumentError(absl::StrCat(
        folder.string(), " holds ", Quoted(name.string()), "; name a new or empty folder"));
  }
  return absl::OkStatus();
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return absl::ErrnoToStatus(error.value(), "cannot write " + to.string());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Download>> Download::Begin(const fs::path& folder) {
  std::error_code error;
  fs::path target = fs::is_directory(folder, error)
                        ? folder
                        : fs::weakly_canonical(fs::absolute(folder, error), error);
  if (error) return absl::InvalidArgumentError(folder.string() + ": " + error.message());
  ABSL_RETURN_IF_ERROR(CheckEmpty(target));
  if (fs::is_directory(target, error)) {
    // Holding the lock proves that no running download owns a temporary folder in the target.
    ABSL_ASSIGN_OR_RETURN(FolderLock lock, FolderLock::Acquire(target));
    return std::unique_ptr<Download>(
        new Download(target, target / kTemporaryFolder, std::move(lock)));
  }
  if (!target.has_filename()) target = target.parent_path();
  ABSL_RETURN_IF_ERROR(CreateFolders(target.parent_path()));
  std::string temporary = target.string() + ".partial-XXXXXX";
  if (mkdtemp(temporary.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "cannot write " + folder.string());
  return std::unique_ptr<Download>(new Download(target, temporary, std::nullopt));
}

Download::Download(fs::path target, fs::path temporary, std::optional<FolderLock> lock)
    : target_(std::move(target)), temporary_(std::move(temporary)), lock_(std::move(lock)) {}

Download::~Download() {
  std::error_code ignored;
  fs::remove_all(temporary_, ignored);
}

absl::Status Download::Restart() {
  file_.Clear();
  std::error_code error;
  fs::remove_all(temporary_, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot remove " + temporary_.string());
  return CreateFolders(staged());
}

absl::Status Download::Add(const proto::FileChunk& chunk) {
  if (!IsPlainRelativePath(chunk.path()))
    return absl::DataLossError("the learner sent a file outside the run: " + Quoted(chunk.path()));
  if (chunk.path() == file_.path()) {
    file_.mutable_data()->append(chunk.data());
    return absl::OkStatus();
  }
  ABSL_RETURN_IF_ERROR(StoreFile());
  file_ = chunk;
  return absl::OkStatus();
}

absl::Status Download::StoreFile() {
  if (file_.path().empty()) return absl::OkStatus();
  return WriteFileAtomically(staged() / file_.path(), file_.data());
}

absl::Status Download::Finish() {
  ABSL_RETURN_IF_ERROR(StoreFile());
  ABSL_RETURN_IF_ERROR(CheckEmpty(target_));
  if (!lock_) {
    ABSL_RETURN_IF_ERROR(Move(staged(), target_));
    return SyncFolder(target_.parent_path());
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<fs::path> names, NamesIn(staged()));
  // The checkpoints move last. No command accepts a folder without them as a run, so an interrupted
  // move is never mistaken for a complete run.
  std::ranges::partition(names, [](const fs::path& name) { return name != "checkpoints"; });
  for (const fs::path& name : names) ABSL_RETURN_IF_ERROR(Move(staged() / name, target_ / name));
  return SyncFolder(target_);
}

}  // namespace landfall::rpc
