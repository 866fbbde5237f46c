#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace landfall::sim {

inline constexpr size_t kMaxModelBytes = size_t{128} << 20;
inline constexpr size_t kMaxModelFiles = 4096;
// MuJoCo follows includes recursively, and a chain of 3,000 files overflows the stack.
inline constexpr int kMaxIncludingFiles = 100;

// States the limits on files and bytes, for the error about a model that exceeds one.
std::string ModelLimitsText();

// A file system for MuJoCo in which every absolute path is answered by `read`, never by the disk.
// It remembers what was read, which is how a model's includes and meshes are found. MuJoCo loads
// meshes on several threads; `read` is called by one at a time.
class ModelFiles {
 public:
  using Reader = std::function<absl::StatusOr<std::string>(const std::filesystem::path&)>;

  // `model` is the absolute path at which MuJoCo will start reading.
  ModelFiles(const std::filesystem::path& model, Reader read);
  ModelFiles(const ModelFiles&) = delete;
  ModelFiles& operator=(const ModelFiles&) = delete;
  ~ModelFiles();

  [[nodiscard]] const mjVFS* vfs() const { return &vfs_; }

  // Moves out the contents of every file that was read so far, by path.
  std::map<std::filesystem::path, std::string> TakeFiles() ABSL_LOCKS_EXCLUDED(mutex_);

  // The first of the limits above that the model exceeded, or OK.
  absl::Status limit_error() const ABSL_LOCKS_EXCLUDED(mutex_);

  // The last error that `read` returned, or OK. A valid model can have one, because MuJoCo tries
  // several paths for some files.
  absl::Status last_read_error() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // Returns the file's contents, which live as long as this object, or null on an error.
  std::string* Open(const std::filesystem::path& path) ABSL_LOCKS_EXCLUDED(mutex_);

  Reader read_;
  mjpResourceProvider provider_{};
  mjVFS vfs_{};

  mutable absl::Mutex mutex_;
  std::map<std::filesystem::path, std::string> files_ ABSL_GUARDED_BY(mutex_);
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int including_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status limit_error_ ABSL_GUARDED_BY(mutex_);
  absl::Status last_read_error_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace landfall::sim
