#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace landfall {

// A program that this one started, in a process group of its own so that Ctrl-C reaches only the
// parent. The child is killed when this object is destroyed, or when the thread that started it
// exits. Not thread-safe.
class ChildProcess {
 public:
  struct Options {
    // File descriptors for the child's standard output and error. With -1 it inherits ours.
    int output = -1;
    int errors = -1;
    // Environment variables that start with this prefix are not passed to the child.
    std::string hidden_variables;
    // The file descriptor for the child's standard input. With -1 it inherits ours.
    int input = -1;
    // The limit on the child's heap (RLIMIT_DATA), or 0 for no limit.
    size_t memory_bytes = 0;
  };

  // `command` is a path and its arguments. No shell is involved.
  static absl::StatusOr<ChildProcess> Start(const std::vector<std::string>& command,
                                            const Options& options);

  ChildProcess(ChildProcess&& other) noexcept;
  ChildProcess& operator=(ChildProcess&& other) noexcept;
  ~ChildProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void Signal(int signal) const;

  // Returns the child's exit status, or 128 plus the number of the signal that ended it. Returns
  // nullopt if the child is still running after `timeout`.
  std::optional<int> Wait(absl::Duration timeout);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> status_;
};

// The path of `name` in the folder that holds the running executable.
std::filesystem::path SiblingProgram(const std::string& name);

}  // namespace landfall
