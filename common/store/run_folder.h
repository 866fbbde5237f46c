#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/output_folder.h"
#include "proto/checkpoint.pb.h"
#include "proto/experiment.pb.h"
#include "proto/report.pb.h"

namespace landfall::store {

inline constexpr int kRunFormat = 1;
inline constexpr size_t kKeptCheckpoints = 3;

// The files that describe an experiment: the model's files, the demonstrations and, last, an
// experiment.yaml that refers to them by relative paths. Each name starts with `folder`.
NamedFiles ExperimentFiles(const proto::Bundle& bundle, const std::filesystem::path& folder = {});

// The files of one run (docs/formats.md). Nothing in them depends on where the folder is. Any
// number of processes may read; the one that writes holds a FolderLock.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path experiment_file() const { return path_ / "experiment.yaml"; }
  [[nodiscard]] std::filesystem::path metrics_file() const { return path_ / "metrics.csv"; }
  [[nodiscard]] std::filesystem::path policy_file() const { return path_ / "policy.bin"; }
  [[nodiscard]] std::filesystem::path summary_file() const { return path_ / "summary.json"; }
  [[nodiscard]] std::filesystem::path divergence_file() const { return path_ / "divergence.bin"; }
  [[nodiscard]] std::filesystem::path events_folder() const { return path_ / "tensorboard"; }
  [[nodiscard]] std::filesystem::path demonstration_folder() const;
  [[nodiscard]] std::filesystem::path checkpoint_folder() const { return path_ / "checkpoints"; }
  [[nodiscard]] std::filesystem::path checkpoint_file(int64_t samples) const;

  [[nodiscard]] std::filesystem::path verdict_file(const std::string& weights_sha256) const {
    return path_ / "verdicts" / (weights_sha256 + ".json");
  }

  // The sample counts of its checkpoints, oldest first. A run has at least one.
  [[nodiscard]] std::vector<int64_t> Checkpoints() const;

  // Writes the resolved experiment and its model files.
  absl::Status WriteExperiment(const proto::Bundle& bundle) const;

  // Writes only experiment.yaml, for a new budget or name, unless the user has edited that file.
  absl::Status ReviseExperiment(const proto::Bundle& bundle) const;

  // Whether experiment.yaml or the model's files have changed since training wrote them. `loaded`
  // is what they hold now. A run of release 0.1 has no checksums, so it always counts as edited.
  [[nodiscard]] bool WasEdited(const proto::Bundle& loaded) const;

  // Also writes the checkpoint's policy as policy.bin, and removes all but the last few
  // checkpoints, the best, the teacher's, and those that were gated or exported.
  absl::Status WriteCheckpoint(const proto::Checkpoint& checkpoint) const;

  // Exempts a checkpoint that was read from this run from pruning, and puts it back if training has
  // pruned it since. Any process may call this. On a read-only run it only warns.
  absl::Status KeepCheckpoint(const proto::Checkpoint& checkpoint) const;

  // `which` is "latest", "best", "teacher" or a sample count. If the latest checkpoint is damaged,
  // this warns and reads the one before it.
  absl::StatusOr<proto::Checkpoint> ReadCheckpoint(std::string_view which = "latest") const;

  // A run keeps only its last divergence. Reading returns FailedPrecondition if there is none.
  absl::Status WriteDivergence(const proto::Divergence& divergence) const;
  absl::StatusOr<proto::Divergence> ReadDivergence() const;

  absl::Status WriteSummary(const proto::Summary& summary) const;
  absl::StatusOr<proto::Summary> ReadSummary() const;

 private:
  std::filesystem::path path_;
};

}  // namespace landfall::store
