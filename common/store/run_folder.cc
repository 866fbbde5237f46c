#include "common/store/run_folder.h"

#include <google/protobuf/json/json.h>

#include <algorithm>
#include <ranges>
#include <system_error>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "common/config/to_yaml.h"
#include "common/store/json.h"
#include "common/store/record_file.h"

namespace landfall::store {
namespace {

namespace fs = std::filesystem;

constexpr RecordFormat kCheckpointFormat{"LFCHKPNT", 1, "checkpoint"};
constexpr RecordFormat kDivergenceFormat{"LFDIVERG", 1, "record of a divergence"};
constexpr std::string_view kDivergenceFile = "divergence.bin";
constexpr std::string_view kCheckpointFolder = "checkpoints";
constexpr std::string_view kModelFolder = "model";
constexpr std::string_view kLogFolder = "demonstrations";

absl::StatusOr<proto::Checkpoint> ReadCheckpointFile(const fs::path& path) {
  proto::Checkpoint checkpoint;
  ABSL_RETURN_IF_ERROR(ReadRecord(path, kCheckpointFormat, checkpoint));
  if (checkpoint.versions().empty()) return absl::DataLossError(path.string() + " holds no policy");
  return checkpoint;
}

}  // namespace

bool RunFolder::IsEmptyOrRun() const {
  std::error_code error;
  if (!fs::exists(path_, error) || fs::is_empty(path_, error)) return true;
  // This folder is made first, so it also marks a run that was cut off while being set up.
  const fs::path checkpoints = path_ / kCheckpointFolder;
  if (!fs::is_directory(checkpoints, error)) return false;
  return !Checkpoints().empty() ||
         std::ranges::all_of(fs::directory_iterator(checkpoints, error), [](const auto& entry) {
           return entry.path().string().ends_with(".ckpt.tmp");
         });
}

fs::path RunFolder::CheckpointFile(int64_t samples) const {
  return path_ / kCheckpointFolder / absl::StrFormat("%012d.ckpt", samples);
}

std::vector<int64_t> RunFolder::Checkpoints() const {
  std::vector<int64_t> found;
  std::error_code missing;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(path_ / kCheckpointFolder, missing)) {
    int64_t samples = 0;
    if (absl::SimpleAtoi(entry.path().stem().string(), &samples) &&
        entry.path() == CheckpointFile(samples)) {
      found.push_back(samples);
    }
  }
  std::ranges::sort(found);
  return found;
}

absl::Status RunFolder::WriteExperiment(const proto::Bundle& bundle) const {
  ABSL_RETURN_IF_ERROR(CreateFolders(path_ / kCheckpointFolder));
  return WriteBundle(bundle, path_);
}

absl::Status WriteBundle(const proto::Bundle& bundle, const fs::path& folder) {
  for (const proto::BundleFile& file : bundle.files()) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(folder / kModelFolder / file.path(), file.contents()));
  }
  for (const proto::BundleFile& log : bundle.demonstrations()) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(folder / kLogFolder / log.path(), log.contents()));
  }
  proto::Experiment experiment = bundle.experiment();
  if (experiment.demonstrations().has_logs())
    experiment.mutable_demonstrations()->set_logs(kLogFolder);
  experiment.mutable_robot()->set_model(
      absl::StrCat(kModelFolder, "/", experiment.robot().model()));
  return WriteFileAtomically(RunFolder(folder).experiment_file(), config::ToYaml(experiment));
}

absl::Status RunFolder::WriteCheckpoint(const proto::Checkpoint& checkpoint) const {
  const int64_t samples = checkpoint.totals().samples();
  ABSL_RETURN_IF_ERROR(WriteRecord(CheckpointFile(samples), kCheckpointFormat, checkpoint));
  ABSL_RETURN_IF_ERROR(
      WriteFileAtomically(path_ / "policy.bin", checkpoint.versions().rbegin()->policy()));
  // One from further on is a damaged one that the run fell back from.
  size_t kept = 0;
  const std::vector<int64_t> stored = Checkpoints();
  for (const int64_t other : stored | std::views::reverse) {
    std::error_code ignored;
    const bool is_best = checkpoint.has_best() && other == checkpoint.best().samples();
    const bool is_teachers = other > 0 && other == checkpoint.teacher_samples();
    if (other > samples || (++kept > kKeptCheckpoints && !is_best && !is_teachers))
      fs::remove(CheckpointFile(other), ignored);
  }
  return absl::OkStatus();
}

absl::StatusOr<proto::Checkpoint> RunFolder::ReadCheckpoint(std::string_view which) const {
  const std::vector<int64_t> stored = Checkpoints();
  if (stored.empty()) {
    return absl::InvalidArgumentError(path_.string() + " is not a run: it has no checkpoints");
  }
  if (absl::Status later = ReadSummary().status(); absl::IsFailedPrecondition(later)) return later;
  if (which == "best") {
    ABSL_ASSIGN_OR_RETURN(proto::Checkpoint latest, ReadCheckpoint());
    if (!latest.has_best()) return latest;
    return ReadCheckpointFile(CheckpointFile(latest.best().samples()));
  }
  if (which == "teacher") {
    ABSL_ASSIGN_OR_RETURN(proto::Checkpoint latest, ReadCheckpoint());
    if (latest.totals().samples() <= latest.teacher_samples()) return latest;
    if (latest.teacher_samples() > 0)
      return ReadCheckpointFile(CheckpointFile(latest.teacher_samples()));
  }
  if (which != "latest") {
    const auto wanted = std::ranges::find(stored, config::ParseNumber(which).value_or(-1));
    if (wanted != stored.end()) return ReadCheckpointFile(CheckpointFile(*wanted));
    return absl::InvalidArgumentError(absl::StrCat(path_.string(), " has no checkpoint ",
                                                   Quoted(which), "; it has latest, best, ",
                                                   absl::StrJoin(stored, ", ")));
  }
  for (size_t index = stored.size() - 1;; --index) {
    absl::StatusOr<proto::Checkpoint> checkpoint =
        ReadCheckpointFile(CheckpointFile(stored[index]));
    if (!absl::IsDataLoss(checkpoint.status()) || index == 0) return checkpoint;
    LOG(WARNING) << checkpoint.status().message() << "; using the checkpoint before it";
  }
}

absl::Status RunFolder::WriteDivergence(const proto::Divergence& divergence) const {
  return WriteRecord(path_ / kDivergenceFile, kDivergenceFormat, divergence);
}

absl::StatusOr<proto::Divergence> RunFolder::ReadDivergence() const {
  if (std::error_code error; !fs::exists(path_ / kDivergenceFile, error))
    return absl::FailedPreconditionError("no training episode of " + path_.string() +
                                         " has diverged");
  proto::Divergence divergence;
  ABSL_RETURN_IF_ERROR(ReadRecord(path_ / kDivergenceFile, kDivergenceFormat, divergence));
  return divergence;
}

absl::Status RunFolder::WriteSummary(const proto::Summary& summary) const {
  return WriteFileAtomically(path_ / "summary.json", ToJson(summary));
}

absl::StatusOr<proto::Summary> RunFolder::ReadSummary() const {
  ABSL_ASSIGN_OR_RETURN(const std::string json, ReadFile(path_ / "summary.json", size_t{1} << 20));
  proto::Summary summary;
  ABSL_RETURN_IF_ERROR(
      google::protobuf::json::JsonStringToMessage(json, &summary, {.ignore_unknown_fields = true}));
  if (summary.format() <= kRunFormat) return summary;
  return absl::FailedPreconditionError(
      absl::StrCat(path_.string(), " has format ", summary.format(),
                   ", and this release reads format ", kRunFormat));
}

}  // namespace landfall::store
