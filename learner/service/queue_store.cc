#include "learner/service/queue_store.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/disk_fault.h"
#include "common/base/text.h"
#include "common/store/record_file.h"
#include "learner/service/disk_probe.h"
#include "learner/training/open_run.h"

namespace landfall::learner {
namespace {

namespace fs = std::filesystem;

constexpr store::RecordFormat kHeadFormat{"LFQUEUEH", 1, "queue head"};
constexpr store::RecordFormat kEntryFormat{"LFQENTRY", 1, "queue entry"};
constexpr store::RecordFormat kBundleFormat{"LFBUNDLE", 1, "bundle"};
constexpr const char* kEntryFile = "entry.bin";
constexpr const char* kBundleFile = "bundle.bin";
constexpr const char* kHeadFile = "head.bin";
constexpr const char* kRunFolder = "run";
constexpr const char* kStagedPrefix = "new-";
constexpr const char* kStagedExtension = ".partial";
constexpr const char* kRemovedExtension = ".deleted";

// The paths in a folder, or none if the folder cannot be read.
std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

// Whether the last part of `path` is `prefix`, one or more digits, and `suffix`.
bool IsNumbered(const fs::path& path, std::string_view prefix, std::string_view suffix) {
  const std::string name = path.filename().string();
  std::string_view digits = name;
  return absl::ConsumePrefix(&digits, prefix) && absl::ConsumeSuffix(&digits, suffix) &&
         !digits.empty() && std::ranges::all_of(digits, absl::ascii_isdigit);
}

void RemoveNumbered(const fs::path& folder, std::string_view prefix, std::string_view suffix) {
  for (const fs::path& path : EntriesOf(folder)) {
    std::error_code error;
    if (IsNumbered(path, prefix, suffix)) fs::remove_all(path, error);
    LOG_IF(WARNING, error && error != std::errc::no_such_file_or_directory)
        << "cannot remove " << path.string() << ": " << error.message();
  }
}

bool IsMissing(const fs::path& path) {
  std::error_code unknown;
  return fs::status(path, unknown).type() == fs::file_type::not_found;
}

bool IsStoredExperiment(const fs::path& path) {
  std::error_code unknown;
  return (IsNumbered(path, "", "") || IsNumbered(path, "", kRemovedExtension)) &&
         (fs::exists(path / kEntryFile, unknown) || fs::exists(path / kBundleFile, unknown));
}

// Whether a queue without experiments or a readable head may hold this. A learner that crashed in
// its first submission leaves such files, and a file system or a file manager adds its own.
bool FitsAnEmptyQueue(const fs::path& path) {
  const std::string name = path.filename().string();
  return IsNumbered(path, kStagedPrefix, kStagedExtension) || name == kHeadFile ||
         name == absl::StrCat(kHeadFile, ".tmp") || name == kProbeFile || name == "lost+found" ||
         name.starts_with('.');
}

// The store deletes in `experiments`, so it must not adopt a folder that holds someone else's work.
absl::Status CheckIsAQueue(const fs::path& experiments) {
  if (proto::QueueHead head; store::ReadRecord(experiments / kHeadFile, kHeadFormat, head).ok())
    return absl::OkStatus();
  const std::vector<fs::path> paths = EntriesOf(experiments);
  const auto foreign = std::ranges::find_if_not(paths, FitsAnEmptyQueue);
  if (foreign == paths.end() || std::ranges::any_of(paths, IsStoredExperiment))
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "--data-dir: ", experiments.string(), " holds ", Quoted(foreign->filename().string()),
      " and is not a learner's queue; give the queue a folder of its own"));
}

}  // namespace

StagedExperiment::StagedExperiment(StagedExperiment&& other) noexcept
    : entry(std::move(other.entry)), folder_(std::exchange(other.folder_, {})) {}

StagedExperiment::~StagedExperiment() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

absl::StatusOr<std::unique_ptr<QueueStore>> QueueStore::Open(const fs::path& folder) {
  if (std::error_code missing; fs::exists(folder / "checkpoints", missing) &&
                               fs::exists(store::RunFolder(folder).experiment_file(), missing))
    return absl::InvalidArgumentError(absl::StrCat(
        "--data-dir: ", folder.string(), " is a run; give the queue a folder of its own"));
  std::unique_ptr<QueueStore> store(new QueueStore(folder));
  ABSL_RETURN_IF_ERROR(CheckIsAQueue(store->experiments_));
  if (const absl::Status made = store->MakeFolders(); !made.ok())
    return absl::InvalidArgumentError(made.message());
  const absl::MutexLock lock(store->mutex_);
  ABSL_RETURN_IF_ERROR(store->Attach());
  store->head_ = store->ReadHead();
  // On a read-only disk this has to wait, and Ids leaves those folders out meanwhile.
  store->RollBack().IgnoreError();
  RemoveNumbered(store->experiments_, kStagedPrefix, kStagedExtension);
  store->FreeRemoved();
  for (const int64_t id : store->IdsOnDisk())
    store->head_.set_last_id(std::max(store->head_.last_id(), id));
  return store;
}

absl::Status QueueStore::MakeFolders() const {
  if (std::error_code unknown; fs::is_directory(experiments_, unknown)) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(CreateFolders(experiments_));
  return SyncFolder(folder_);
}

absl::Status QueueStore::Attach() {
  ABSL_RETURN_IF_ERROR(MakeFolders());
  struct stat info{};
  if (stat(folder_.c_str(), &info) != 0)
    return absl::ErrnoToStatus(errno, "cannot open " + folder_.string());
  const std::pair identity(info.st_dev, info.st_ino);
  if (lock_ && identity == locked_) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(FolderLock lock, FolderLock::Acquire(folder_));
  LOG_IF(WARNING, lock_.has_value())
      << folder_.string()
      << " was moved or removed; continuing in the folder that is now at that path";
  lock_.emplace(std::move(lock));
  locked_ = identity;
  return absl::OkStatus();
}

proto::QueueHead QueueStore::ReadHead() const {
  proto::QueueHead head;
  // If the head is unreadable, the experiments' folders still show which ids are in use.
  if (!store::ReadRecord(experiments_ / kHeadFile, kHeadFormat, head).ok()) head.Clear();
  return head;
}

absl::Status QueueStore::WriteHead(const proto::QueueHead& head) const {
  return store::WriteRecord(experiments_ / kHeadFile, kHeadFormat, head);
}

fs::path QueueStore::FolderOf(int64_t id) const { return experiments_ / absl::StrCat(id); }

std::vector<int64_t> QueueStore::IdsOnDisk() const {
  std::vector<int64_t> ids;
  for (const fs::path& path : EntriesOf(experiments_)) {
    int64_t id = 0;
    if (absl::SimpleAtoi(path.filename().string(), &id) && path == FolderOf(id)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::vector<int64_t> QueueStore::Ids() {
  const absl::MutexLock lock(mutex_);
  std::vector<int64_t> ids = IdsOnDisk();
  for (const int64_t id : head_.uncommitted_ids()) std::erase(ids, id);
  return ids;
}

absl::StatusOr<StagedExperiment> QueueStore::Stage(const rollout::TaskSpec& task_spec,
                                                   const proto::QueueEntry& entry,
                                                   const proto::Checkpoint* warm_start) {
  fs::path partial;
  {
    const absl::MutexLock lock(mutex_);
    ABSL_RETURN_IF_ERROR(Attach());
    // Skip names in use: a learner that started on a read-only disk could not remove old staging
    // folders.
    std::error_code unknown;
    do {
      partial = experiments_ / absl::StrCat(kStagedPrefix, ++stagings_, kStagedExtension);
    } while (fs::exists(partial, unknown));
  }
  StagedExperiment staged(partial, entry);
  const store::RunFolder run(partial / kRunFolder);
  ABSL_ASSIGN_OR_RETURN(const proto::Checkpoint checkpoint, FirstCheckpoint(task_spec, warm_start));
  proto::Summary summary = FirstSummary(task_spec.experiment());
  summary.set_state(entry.state());
  summary.set_engine(NameOf(task_spec.engine));
  summary.set_weights_sha256(checkpoint.weights_sha256());
  if (warm_start != nullptr) summary.set_warm_start_sha256(checkpoint.warm_start_sha256());
  ABSL_RETURN_IF_ERROR(run.WriteExperiment(task_spec.bundle));
  ABSL_RETURN_IF_ERROR(run.WriteCheckpoint(checkpoint));
  ABSL_RETURN_IF_ERROR(run.WriteSummary(summary));
  ABSL_RETURN_IF_ERROR(store::WriteRecord(partial / kBundleFile, kBundleFormat, task_spec.bundle));
  return staged;
}

absl::StatusOr<int64_t> QueueStore::Commit(const std::vector<const StagedExperiment*>& staged) {
  const absl::MutexLock lock(mutex_);
  ABSL_RETURN_IF_ERROR(Attach());
  ABSL_RETURN_IF_ERROR(RollBack());
  for (const StagedExperiment* one : staged) {
    if (IsMissing(one->folder_ / kRunFolder / "experiment.yaml"))
      return absl::AbortedError(folder_.string() +
                                " was moved or removed during the submission; submit again");
    ABSL_RETURN_IF_ERROR(store::WriteRecord(one->folder_ / kEntryFile, kEntryFormat, one->entry));
  }
  const std::vector<int64_t> taken = IdsOnDisk();
  const int64_t first =
      1 + std::max({head_.last_id(), ReadHead().last_id(), taken.empty() ? 0 : taken.back()});
  head_.set_last_id(first + std::ssize(staged) - 1);
  for (int64_t id = first; id <= head_.last_id(); ++id) head_.add_uncommitted_ids(id);
  if (absl::Status placed = Place(staged, first); !placed.ok()) {
    // The head may have been replaced even though syncing it failed.
    WriteHead(head_).IgnoreError();
    RollBack().IgnoreError();
    return placed;
  }
  head_.clear_uncommitted_ids();
  return first;
}

absl::Status QueueStore::Place(const std::vector<const StagedExperiment*>& staged, int64_t id) {
  ABSL_RETURN_IF_ERROR(WriteHead(head_));
  for (const StagedExperiment* one : staged) {
    const fs::path folder = FolderOf(id++);
    std::error_code error;
    fs::rename(one->folder_, folder, error);
    if (error) return WriteErrnoToStatus(error.value(), "cannot write " + folder.string());
  }
  ABSL_RETURN_IF_ERROR(SyncFolder(experiments_));
  proto::QueueHead committed = head_;
  committed.clear_uncommitted_ids();
  return WriteHead(committed);
}

absl::Status QueueStore::RollBack() {
  if (head_.uncommitted_ids().empty()) return absl::OkStatus();
  for (const int64_t id : head_.uncommitted_ids()) {
    std::error_code error;
    fs::remove_all(FolderOf(id), error);
    if (error) return WriteErrnoToStatus(error.value(), "cannot remove " + FolderOf(id).string());
  }
  ABSL_RETURN_IF_ERROR(SyncFolder(experiments_));
  head_.clear_uncommitted_ids();
  return absl::OkStatus();
}

void QueueStore::KeepLastId() {
  const absl::MutexLock lock(mutex_);
  if (ReadHead().last_id() >= head_.last_id()) return;
  absl::Status kept = Attach();
  if (kept.ok()) kept = WriteHead(head_);
  LOG_IF(WARNING, !kept.ok()) << "could not store the last experiment id: " << kept.message();
}

absl::Status QueueStore::CheckPresent(int64_t id) const {
  // A trainer that is saving makes the run's folder again, but neither of these files.
  if (!IsMissing(FolderOf(id) / kEntryFile) || !IsMissing(FolderOf(id) / kBundleFile))
    return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("experiment ", id, " has gone from the learner's disk: ",
                                          FolderOf(id).string(), " was moved or removed"));
}

absl::Status QueueStore::Remove(int64_t id) const {
  std::error_code error;
  fs::rename(FolderOf(id), FolderOf(id) += kRemovedExtension, error);
  if (error == std::errc::no_such_file_or_directory) return absl::OkStatus();
  return WriteErrnoToStatus(error.value(), "cannot remove " + FolderOf(id).string());
}

void QueueStore::FreeRemoved() const {
  // Otherwise a crash could bring an experiment back with half of its files.
  SyncFolder(experiments_).IgnoreError();
  RemoveNumbered(experiments_, "", kRemovedExtension);
}

absl::StatusOr<proto::QueueEntry> QueueStore::ReadEntry(int64_t id) const {
  proto::QueueEntry entry;
  ABSL_RETURN_IF_ERROR(store::ReadRecord(FolderOf(id) / kEntryFile, kEntryFormat, entry));
  return entry;
}

absl::Status QueueStore::WriteEntry(int64_t id, const proto::QueueEntry& entry) const {
  ABSL_RETURN_IF_ERROR(CheckPresent(id));
  return store::WriteRecord(FolderOf(id) / kEntryFile, kEntryFormat, entry);
}

absl::StatusOr<proto::Bundle> QueueStore::ReadBundle(int64_t id) const {
  proto::Bundle bundle;
  ABSL_RETURN_IF_ERROR(store::ReadRecord(FolderOf(id) / kBundleFile, kBundleFormat, bundle));
  return bundle;
}

store::RunFolder QueueStore::RunOf(int64_t id) const {
  return store::RunFolder(FolderOf(id) / kRunFolder);
}

}  // namespace landfall::learner
