#include "learner/service/queue_store.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/store/record_file.h"
#include "learner/training/open_run.h"

namespace landfall::learner {
namespace {

namespace fs = std::filesystem;

constexpr store::RecordFormat kHeadFormat{"LFQUEUEH", 1, "queue head"};
constexpr store::RecordFormat kEntryFormat{"LFQENTRY", 1, "queue entry"};
constexpr store::RecordFormat kBundleFormat{"LFBUNDLE", 1, "bundle"};
constexpr const char* kEntryFile = "entry.bin";
constexpr const char* kBundleFile = "bundle.bin";
constexpr const char* kRunFolder = "run";

}  // namespace

absl::StatusOr<QueueStore> QueueStore::Open(const fs::path& folder) {
  const fs::path experiments = folder / "experiments";
  if (const absl::Status made = CreateFolders(experiments); !made.ok())
    return absl::InvalidArgumentError(made.message());
  ABSL_ASSIGN_OR_RETURN(FolderLock lock, FolderLock::Acquire(folder));
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(experiments, ignored)) {
    if (entry.path().extension() == ".partial") fs::remove_all(entry.path(), ignored);
  }
  ABSL_RETURN_IF_ERROR(SyncFolder(folder));
  return QueueStore(experiments, std::move(lock));
}

fs::path QueueStore::FolderOf(int64_t id) const { return experiments_ / absl::StrCat(id); }

std::vector<int64_t> QueueStore::Ids() const {
  std::vector<int64_t> ids;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(experiments_, unreadable)) {
    int64_t id = 0;
    if (absl::SimpleAtoi(entry.path().filename().string(), &id) && entry.path() == FolderOf(id))
      ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

absl::StatusOr<int64_t> QueueStore::TakeId() const {
  const fs::path file = experiments_ / "head.bin";
  proto::QueueHead head;
  // Without it, the folders still tell which ids are in use.
  store::ReadRecord(file, kHeadFormat, head).IgnoreError();
  const std::vector<int64_t> ids = Ids();
  head.set_last_id(1 + std::max(head.last_id(), ids.empty() ? 0 : ids.back()));
  ABSL_RETURN_IF_ERROR(store::WriteRecord(file, kHeadFormat, head));
  return head.last_id();
}

absl::Status QueueStore::Create(int64_t id, const rollout::Blueprint& blueprint,
                                const proto::QueueEntry& entry,
                                const proto::Checkpoint* warm_start) const {
  const fs::path partial = FolderOf(id) += ".partial";
  std::error_code error;
  const absl::Cleanup remover = [&] { fs::remove_all(partial, error); };

  const store::RunFolder run(partial / kRunFolder);
  ABSL_ASSIGN_OR_RETURN(const proto::Checkpoint checkpoint, FirstCheckpoint(blueprint, warm_start));
  proto::Summary summary = FirstSummary(blueprint.experiment());
  summary.set_state(entry.state());
  summary.set_weights_sha256(checkpoint.weights_sha256());
  if (warm_start != nullptr) summary.set_warm_start_sha256(checkpoint.warm_start_sha256());
  ABSL_RETURN_IF_ERROR(run.WriteExperiment(blueprint.bundle));
  ABSL_RETURN_IF_ERROR(run.WriteCheckpoint(checkpoint));
  ABSL_RETURN_IF_ERROR(run.WriteSummary(summary));
  ABSL_RETURN_IF_ERROR(store::WriteRecord(partial / kBundleFile, kBundleFormat, blueprint.bundle));
  ABSL_RETURN_IF_ERROR(store::WriteRecord(partial / kEntryFile, kEntryFormat, entry));
  fs::rename(partial, FolderOf(id), error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write " + FolderOf(id).string());
  return SyncFolder(experiments_);
}

absl::StatusOr<proto::QueueEntry> QueueStore::ReadEntry(int64_t id) const {
  proto::QueueEntry entry;
  ABSL_RETURN_IF_ERROR(store::ReadRecord(FolderOf(id) / kEntryFile, kEntryFormat, entry));
  return entry;
}

absl::Status QueueStore::WriteEntry(int64_t id, const proto::QueueEntry& entry) const {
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
