#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "common/base/files.h"
#include "proto/control.pb.h"

namespace landfall::rpc {

// Downloads a run into a new or empty folder. The files are staged in a temporary folder, so that a
// download that fails leaves nothing. A folder that exists is filled and not replaced, because it
// may be a mount point or a shell's working directory. Not thread-safe.
class Download {
 public:
  // Returns InvalidArgument if `folder` holds anything but a file system's lost+found, or what a
  // download that was killed left behind.
  static absl::StatusOr<std::unique_ptr<Download>> Begin(const std::filesystem::path& folder);

  ~Download();

  // Discards the files that have arrived so far. Call it before each attempt.
  absl::Status Restart();
  absl::Status Add(const proto::FileChunk& chunk);
  // Moves the run into place. It fails if other files have appeared there meanwhile.
  absl::Status Finish();

 private:
  Download(std::filesystem::path target, std::filesystem::path temporary,
           std::optional<FolderLock> lock);

  [[nodiscard]] std::filesystem::path staged() const { return temporary_ / "run"; }
  absl::Status StoreFile();

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  // A lock on the target, held only if the target existed, in which case the temporary folder is
  // inside it.
  std::optional<FolderLock> lock_;
  // The file whose chunks are arriving.
  proto::FileChunk file_;
};

}  // namespace landfall::rpc
