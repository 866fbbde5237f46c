#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/files.h"
#include "common/rollout/blueprint.h"
#include "common/store/run_folder.h"
#include "proto/control.pb.h"

namespace landfall::learner {

// The learner's data folder (docs/formats.md), which it holds against other learners. Calls about
// different experiments may run at once.
class QueueStore {
 public:
  static absl::StatusOr<QueueStore> Open(const std::filesystem::path& folder);

  // In order of submission.
  [[nodiscard]] std::vector<int64_t> Ids() const;

  // An id that no experiment has had.
  [[nodiscard]] absl::StatusOr<int64_t> TakeId() const;

  // Stores a new experiment with its first checkpoint. After a crash it is whole or absent.
  absl::Status Create(int64_t id, const rollout::Blueprint& blueprint,
                      const proto::QueueEntry& entry, const proto::Checkpoint* warm_start) const;

  absl::StatusOr<proto::QueueEntry> ReadEntry(int64_t id) const;
  absl::Status WriteEntry(int64_t id, const proto::QueueEntry& entry) const;
  absl::StatusOr<proto::Bundle> ReadBundle(int64_t id) const;
  [[nodiscard]] store::RunFolder RunOf(int64_t id) const;

 private:
  QueueStore(std::filesystem::path experiments, FolderLock lock)
      : experiments_(std::move(experiments)), lock_(std::move(lock)) {}

  [[nodiscard]] std::filesystem::path FolderOf(int64_t id) const;

  std::filesystem::path experiments_;
  FolderLock lock_;
};

}  // namespace landfall::learner
