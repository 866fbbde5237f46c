#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/base/files.h"
#include "common/store/run_folder.h"
#include "proto/control.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// An experiment that is on disk but has no id yet. The destructor removes its files unless it was
// committed.
class StagedExperiment {
 public:
  StagedExperiment(std::filesystem::path folder, proto::QueueEntry first_entry)
      : entry(std::move(first_entry)), folder_(std::move(folder)) {}
  StagedExperiment(StagedExperiment&& other) noexcept;
  ~StagedExperiment();

  // The queue entry that Commit will store.
  proto::QueueEntry entry;

 private:
  friend class QueueStore;

  std::filesystem::path folder_;
};

// The learner's data folder (docs/formats.md), which it locks against other learners. If the folder
// is moved away, the store continues in a new folder at the same path. Calls about different
// experiments may run at once.
class QueueStore {
 public:
  // Creates the folder if it is missing. An existing folder opens even if it is read-only. Fails,
  // and changes nothing, if `experiments` in it holds other files and no sign of a queue.
  static absl::StatusOr<std::unique_ptr<QueueStore>> Open(const std::filesystem::path& folder);

  // The ids of the stored experiments, in order of submission.
  std::vector<int64_t> Ids() ABSL_LOCKS_EXCLUDED(mutex_);

  // Writes a new experiment with its first checkpoint.
  absl::StatusOr<StagedExperiment> Stage(const rollout::TaskSpec& task_spec,
                                         const proto::QueueEntry& entry,
                                         const proto::Checkpoint* warm_start)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Gives the staged experiments consecutive ids that no experiment has had, and returns the first.
  // After an error or a crash, all of them are stored or none.
  absl::StatusOr<int64_t> Commit(const std::vector<const StagedExperiment*>& staged)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Stores the last id again if the disk has lost it, so that a restarted learner reuses no id.
  void KeepLastId() ABSL_LOCKS_EXCLUDED(mutex_);

  // Remove takes an experiment away at once, and needs no free space. FreeRemoved makes that
  // durable and deletes the files, which can take long.
  absl::Status Remove(int64_t id) const;
  void FreeRemoved() const;

  // Returns DataLoss if someone else has moved or removed the experiment's folder.
  absl::Status CheckPresent(int64_t id) const;

  absl::StatusOr<proto::QueueEntry> ReadEntry(int64_t id) const;
  absl::Status WriteEntry(int64_t id, const proto::QueueEntry& entry) const;
  absl::StatusOr<proto::Bundle> ReadBundle(int64_t id) const;
  [[nodiscard]] store::RunFolder RunOf(int64_t id) const;
  [[nodiscard]] const std::filesystem::path& experiments_folder() const { return experiments_; }

 private:
  explicit QueueStore(const std::filesystem::path& folder)
      : folder_(folder), experiments_(folder / "experiments") {}

  absl::Status MakeFolders() const;
  // Makes sure that the folder at the path exists, and that it is the one that is locked.
  absl::Status Attach() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[nodiscard]] proto::QueueHead ReadHead() const;
  absl::Status WriteHead(const proto::QueueHead& head) const;
  absl::Status Place(const std::vector<const StagedExperiment*>& staged, int64_t id)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Removes the folders of a commit that did not complete.
  absl::Status RollBack() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[nodiscard]] std::vector<int64_t> IdsOnDisk() const;
  [[nodiscard]] std::filesystem::path FolderOf(int64_t id) const;

  const std::filesystem::path folder_;
  const std::filesystem::path experiments_;

  absl::Mutex mutex_;
  std::optional<FolderLock> lock_ ABSL_GUARDED_BY(mutex_);
  std::pair<dev_t, ino_t> locked_ ABSL_GUARDED_BY(mutex_);
  // A copy of head.bin, kept in memory because the file may be moved away.
  proto::QueueHead head_ ABSL_GUARDED_BY(mutex_);
  int64_t stagings_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace landfall::learner
