#include "common/store/run_folder.h"

#include <google/protobuf/json/json.h>

#include <algorithm>
#include <ranges>
#include <system_error>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/base/disk_fault.h"
#include "common/base/files.h"
#include "common/base/output_file.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "common/config/bundled_paths.h"
#include "common/config/scalar.h"
#include "common/config/to_yaml.h"
#include "common/store/json.h"
#include "common/store/record_file.h"

namespace landfall::store {
namespace {

namespace fs = std::filesystem;

constexpr RecordFormat kCheckpointFormat{"LFCHKPNT", 2, "checkpoint"};
constexpr RecordFormat kDivergenceFormat{"LFDIVERG", 2, "record of a divergence"};
constexpr std::string_view kModelFolder = "model";
constexpr std::string_view kLogFolder = "demonstrations";
constexpr const char* kExperimentWriter = "train";

absl::StatusOr<proto::Checkpoint> ReadCheckpointFile(const fs::path& path) {
  proto::Checkpoint checkpoint;
  ABSL_RETURN_IF_ERROR(ReadRecord(path, kCheckpointFormat, checkpoint));
  if (checkpoint.versions().empty()) return absl::DataLossError(path.string() + " holds no policy");
  return checkpoint;
}

std::string ModelComment(const proto::Bundle& bundle) {
  std::string digests;
  for (const proto::BundleFile& file : bundle.files()) digests += Sha256(file.contents());
  return absl::StrCat("# The hash of its model's files is ", Sha256Hex(digests), ".\n");
}

std::string ExperimentText(const proto::Bundle& bundle) {
  proto::Experiment experiment = bundle.experiment();
  if (!experiment.demonstrations().logs().empty())
    experiment.mutable_demonstrations()->mutable_logs()->Assign(&kLogFolder, &kLogFolder + 1);
  for (std::string* path : config::BundledPaths(experiment))
    *path = absl::StrCat(kModelFolder, "/", *path);
  return "# The experiment as it is trained.\n" + ModelComment(bundle) + config::ToYaml(experiment);
}

fs::path KeepFile(const RunFolder& run, int64_t samples) {
  return run.checkpoint_file(samples).replace_extension(".keep");
}

bool IsKept(const RunFolder& run, int64_t samples) {
  std::error_code unknown;
  if (fs::exists(KeepFile(run, samples), unknown) || unknown) return true;
  // The gate of release 0.1 left only its verdict, which is named after the weights.
  if (!fs::exists(run.verdict_file("").parent_path(), unknown)) return false;
  const absl::StatusOr<proto::Checkpoint> checkpoint =
      ReadCheckpointFile(run.checkpoint_file(samples));
  if (!checkpoint.ok()) return !absl::IsDataLoss(checkpoint.status());
  if (!fs::exists(run.verdict_file(checkpoint->weights_sha256()), unknown)) return false;
  // The marker only avoids reading the checkpoint next time, so a failure to write it is harmless.
  WriteFileAtomically(KeepFile(run, samples), "").IgnoreError();
  return true;
}

void Prune(const RunFolder& run, const proto::Checkpoint& newest) {
  // Training never waits for a gate that holds the lock. It prunes after its next checkpoint.
  const absl::StatusOr<FolderLock> lock = FolderLock::Acquire(run.checkpoint_folder());
  if (!lock.ok()) return;
  size_t recent = 0;
  const std::vector<int64_t> stored = run.Checkpoints();
  for (const int64_t samples : stored | std::views::reverse) {
    // A checkpoint beyond the newest is a damaged one that the run fell back from.
    const bool is_damaged = samples > newest.totals().samples();
    const bool is_best = newest.has_best() && samples == newest.best().samples();
    const bool is_teachers = samples > 0 && samples == newest.teacher_samples();
    if (!is_damaged &&
        (++recent <= kKeptCheckpoints || is_best || is_teachers || IsKept(run, samples)))
      continue;
    std::error_code ignored;
    fs::remove(run.checkpoint_file(samples), ignored);
  }
}

absl::StatusOr<FolderLock> AwaitEndOfPruning(const RunFolder& run) {
  for (const absl::Time deadline = absl::Now() + absl::Minutes(1);;) {
    absl::StatusOr<FolderLock> lock = FolderLock::Acquire(run.checkpoint_folder());
    if (!absl::IsFailedPrecondition(lock.status()) || absl::Now() > deadline) return lock;
    absl::SleepFor(absl::Milliseconds(10));
  }
}

}  // namespace

NamedFiles ExperimentFiles(const proto::Bundle& bundle, const fs::path& folder) {
  NamedFiles files;
  for (const proto::BundleFile& file : bundle.files())
    files.emplace_back(folder / kModelFolder / file.path(), file.contents());
  for (const proto::BundleFile& log : bundle.demonstrations())
    files.emplace_back(folder / kLogFolder / log.path(), log.contents());
  files.emplace_back(
      RunFolder(folder).experiment_file(),
      WithChecksum(ExperimentText(bundle), OutputFormat::kCommentedText, kExperimentWriter));
  return files;
}

fs::path RunFolder::demonstration_folder() const { return path_ / kLogFolder; }

fs::path RunFolder::checkpoint_file(int64_t samples) const {
  return checkpoint_folder() / absl::StrFormat("%012d.ckpt", samples);
}

std::vector<int64_t> RunFolder::Checkpoints() const {
  std::vector<int64_t> found;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(checkpoint_folder(), missing)) {
    int64_t samples = 0;
    if (absl::SimpleAtoi(entry.path().stem().string(), &samples) &&
        entry.path() == checkpoint_file(samples)) {
      found.push_back(samples);
    }
  }
  std::ranges::sort(found);
  return found;
}

absl::Status RunFolder::WriteExperiment(const proto::Bundle& bundle) const {
  ABSL_RETURN_IF_ERROR(CreateFolders(checkpoint_folder()));
  for (const auto& [file, contents] : ExperimentFiles(bundle, path_)) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(file, contents));
  }
  return absl::OkStatus();
}

absl::Status RunFolder::ReviseExperiment(const proto::Bundle& bundle) const {
  const absl::StatusOr<OutputFile> file = OutputFile::Claim(
      experiment_file(), {.command = kExperimentWriter, .start_in_release_0_1 = "name: "});
  if (file.ok()) return file->Write(ExperimentText(bundle));
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(path_));
  // Claim's advice is to move the file away, which does not suit a file that the run needs.
  return absl::InvalidArgumentError(absl::StrCat(
      experiment_file().string(),
      " has changed since `landfall train` wrote it, and a new budget or name would replace it; "
      "undo the change"));
}

bool RunFolder::WasEdited(const proto::Bundle& loaded) const {
  std::string text = ReadFile(experiment_file(), size_t{64} << 20).value_or("");
  // Git may convert the line ends of a run that it keeps.
  std::erase(text, '\r');
  return !absl::StrContains(text, ModelComment(loaded)) ||
         VerifyChecksum(text, kExperimentWriter) != ChecksumState::kCorrect;
}

absl::Status RunFolder::WriteCheckpoint(const proto::Checkpoint& checkpoint) const {
  ABSL_RETURN_IF_ERROR(
      WriteRecord(checkpoint_file(checkpoint.totals().samples()), kCheckpointFormat, checkpoint));
  ABSL_RETURN_IF_ERROR(
      WriteFileAtomically(policy_file(), checkpoint.versions().rbegin()->policy()));
  Prune(*this, checkpoint);
  return absl::OkStatus();
}

absl::Status RunFolder::KeepCheckpoint(const proto::Checkpoint& checkpoint) const {
  const int64_t samples = checkpoint.totals().samples();
  ABSL_ASSIGN_OR_RETURN(const FolderLock lock, AwaitEndOfPruning(*this));
  absl::Status status;
  std::error_code missing;
  if (!fs::exists(KeepFile(*this, samples), missing))
    status = WriteFileAtomically(KeepFile(*this, samples), "");
  if (status.ok() && !fs::exists(checkpoint_file(samples), missing))
    status = WriteRecord(checkpoint_file(samples), kCheckpointFormat, checkpoint);
  if (DiskFaultOf(status) != DiskFault::kUnwritable) return status;
  LOG(WARNING) << status.message() << "; if the run trains on, it may prune this checkpoint";
  return absl::OkStatus();
}

absl::StatusOr<proto::Checkpoint> RunFolder::ReadCheckpoint(std::string_view which) const {
  const std::vector<int64_t> stored = Checkpoints();
  if (stored.empty()) {
    std::error_code unknown;
    return absl::InvalidArgumentError(
        path_.string() + " is not a run: " +
        (std::filesystem::exists(path_, unknown) ? "it has no checkpoints" : "it does not exist"));
  }
  if (absl::Status later = ReadSummary().status(); absl::IsFailedPrecondition(later)) return later;
  if (which == "best") {
    ABSL_ASSIGN_OR_RETURN(proto::Checkpoint latest, ReadCheckpoint());
    if (!latest.has_best()) return latest;
    return ReadCheckpointFile(checkpoint_file(latest.best().samples()));
  }
  if (which == "teacher") {
    ABSL_ASSIGN_OR_RETURN(proto::Checkpoint latest, ReadCheckpoint());
    if (latest.totals().samples() <= latest.teacher_samples()) return latest;
    if (latest.teacher_samples() > 0)
      return ReadCheckpointFile(checkpoint_file(latest.teacher_samples()));
  }
  if (which != "latest") {
    const auto wanted = std::ranges::find(stored, config::ParseNumber(which).value_or(-1));
    if (wanted != stored.end()) return ReadCheckpointFile(checkpoint_file(*wanted));
    return absl::InvalidArgumentError(absl::StrCat(path_.string(), " has no checkpoint ",
                                                   Quoted(which), "; choose one of latest, best, ",
                                                   absl::StrJoin(stored, ", ")));
  }
  for (size_t index = stored.size() - 1;; --index) {
    absl::StatusOr<proto::Checkpoint> checkpoint =
        ReadCheckpointFile(checkpoint_file(stored[index]));
    if (!absl::IsDataLoss(checkpoint.status()) || index == 0) return checkpoint;
    LOG(WARNING) << checkpoint.status().message() << "; using the checkpoint before it";
  }
}

absl::Status RunFolder::WriteDivergence(const proto::Divergence& divergence) const {
  return WriteRecord(divergence_file(), kDivergenceFormat, divergence);
}

absl::StatusOr<proto::Divergence> RunFolder::ReadDivergence() const {
  if (std::error_code error; !fs::exists(divergence_file(), error))
    return absl::FailedPreconditionError("no training episode of " + path_.string() +
                                         " has diverged");
  proto::Divergence divergence;
  ABSL_RETURN_IF_ERROR(ReadRecord(divergence_file(), kDivergenceFormat, divergence));
  return divergence;
}

absl::Status RunFolder::WriteSummary(const proto::Summary& summary) const {
  return WriteFileAtomically(summary_file(), ToJson(summary));
}

absl::StatusOr<proto::Summary> RunFolder::ReadSummary() const {
  ABSL_ASSIGN_OR_RETURN(const std::string json, ReadFile(summary_file(), size_t{1} << 20));
  proto::Summary summary;
  ABSL_RETURN_IF_ERROR(
      google::protobuf::json::JsonStringToMessage(json, &summary, {.ignore_unknown_fields = true}));
  if (summary.format() <= kRunFormat) return summary;
  return absl::FailedPreconditionError(
      absl::StrCat(path_.string(), " has format ", summary.format(),
                   ", and this release reads format ", kRunFormat));
}

}  // namespace landfall::store
