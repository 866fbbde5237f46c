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
// parent. It is killed when this object goes, or the thread that started it does. Not thread-safe.
class ChildProcess {
 public:
  struct Options {
    // Descriptors for its standard output and error; -1 leaves ours.
    int output = -1;
    int errors = -1;
    // Variables of ours that start with this are not passed on.
    std::string hidden_variables;
    // Likewise for its standard input.
    int input = -1;
    // The most heap that it may have; 0 for no limit.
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

  // Its exit status, or 128 plus the signal that ended it. Nothing if it outlasts `timeout`.
  std::optional<int> Wait(absl::Duration timeout);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> status_;
};

// The program of this name in the folder of the running one.
std::filesystem::path SiblingProgram(const std::string& name);

}  // namespace landfall
