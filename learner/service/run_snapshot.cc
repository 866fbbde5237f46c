#include "learner/service/run_snapshot.h"

#include <algorithm>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/rpc/liveness.h"

namespace landfall::learner {
namespace {

namespace fs = std::filesystem;

// Whether the file came with the submission. Such files never change, and there can be too many of
// them to hold open.
bool IsSubmitted(const fs::path& file) {
  return *file.begin() == "model" || *file.begin() == "demonstrations";
}

absl::Status Unreadable(const fs::path& path) {
  return absl::DataLossError(absl::StrCat("the learner cannot read ", path.string()));
}

// Regular files only: a link would lead out of the run.
absl::StatusOr<std::vector<fs::path>> FilesOf(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path file = entry->path().lexically_relative(folder);
    const bool half_written = file.extension() == ".tmp" && *file.begin() != "model";
    std::error_code gone;
    if (fs::is_regular_file(entry->symlink_status(gone)) && !half_written && file != "summary.json")
      files.push_back(file);
  }
  if (error) return Unreadable(folder);
  return files;
}

}  // namespace

absl::StatusOr<RunSnapshot> RunSnapshot::Take(const store::RunFolder& run) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<fs::path> paths, FilesOf(run.path()));
  RunSnapshot snapshot(run.path());
  bool has_checkpoint = false;
  for (const fs::path& path : paths) {
    File file{.path = path};
    if (!IsSubmitted(path)) {
      file.stream.open(run.path() / path, std::ios::binary);
      // Training may have pruned it since it was listed.
      if (std::error_code unknown; !file.stream && !fs::exists(run.path() / path, unknown))
        continue;
      if (!file.stream) return Unreadable(run.path() / path);
      has_checkpoint = has_checkpoint || path.extension() == ".ckpt";
    }
    snapshot.files_.push_back(std::move(file));
  }
  const auto lacks = [&run](const char* what) {
    return absl::DataLossError(
        absl::StrCat(run.path().string(), " on the learner has lost ", what));
  };
  if (!has_checkpoint) return lacks("its checkpoints");
  if (std::ranges::count(paths, run.experiment_file().filename()) == 0)
    return lacks("its experiment.yaml");
  if (std::ranges::none_of(paths, IsSubmitted)) return lacks("its model");
  return snapshot;
}

absl::Status RunSnapshot::Send(const std::function<bool(const proto::FileChunk&)>& send) {
  for (auto& [path, stream] : files_) {
    if (!stream.is_open()) stream.open(folder_ / path, std::ios::binary);
    // A starting run rewrites its model files, so this was a temporary file that is now renamed.
    if (!stream.is_open() && path.extension() == ".tmp") continue;
    // Fix the length now, because metrics.csv and the event files may grow faster than they are
    // sent.
    std::streamoff left = stream.seekg(0, std::ios::end).tellg();
    if (!stream.seekg(0)) return Unreadable(folder_ / path);
    proto::FileChunk chunk;
    chunk.set_path(path.string());
    do {
      const std::streamoff bytes = std::min<std::streamoff>(left, rpc::kPieceBytes);
      chunk.mutable_data()->resize(bytes);
      if (!stream.read(chunk.mutable_data()->data(), bytes)) return Unreadable(folder_ / path);
      if (!send(chunk)) return absl::CancelledError();
      left -= bytes;
    } while (left > 0);
    stream.close();
  }
  return absl::OkStatus();
}

}  // namespace landfall::learner
