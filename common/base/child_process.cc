#include "common/base/child_process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string_view>
#include <utility>

#include "absl/time/clock.h"

namespace landfall {

absl::StatusOr<ChildProcess> ChildProcess::Start(const std::vector<std::string>& command,
                                                 const Options& options) {
  if (access(command.front().c_str(), X_OK) != 0) {
    return absl::ErrnoToStatus(errno, "cannot run " + command.front());
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string& hidden = options.hidden_variables;
    if (hidden.empty() || !std::string_view(*variable).starts_with(hidden))
      variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  // posix_spawn cannot set the death signal, and fork would run gRPC's and OpenMP's fork handlers.
  const pid_t parent = getpid();
  const pid_t pid = _Fork();
  if (pid < 0) return absl::ErrnoToStatus(errno, "cannot start " + command.front());
  if (pid > 0) return ChildProcess(pid);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Outside the terminal's foreground group, a write to it could otherwise stop the child.
  static_cast<void>(signal(SIGTTOU, SIG_IGN));
#if !__has_feature(address_sanitizer)  // Its shadow memory would pass any limit.
  const rlimit memory{options.memory_bytes, options.memory_bytes};
  if (options.memory_bytes > 0) setrlimit(RLIMIT_DATA, &memory);
#endif
  if (options.input >= 0) dup2(options.input, STDIN_FILENO);
  if (options.output >= 0) dup2(options.output, STDOUT_FILENO);
  if (options.errors >= 0) dup2(options.errors, STDERR_FILENO);
  if (getppid() == parent) execve(arguments.front(), arguments.data(), variables.data());
  _exit(127);
}

ChildProcess::ChildProcess(ChildProcess&& other) noexcept
    : pid_(other.pid_), status_(std::exchange(other.status_, 0)) {}

ChildProcess& ChildProcess::operator=(ChildProcess&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(status_, other.status_);
  return *this;
}

ChildProcess::~ChildProcess() {
  Signal(SIGKILL);
  Wait(absl::InfiniteDuration());
}

void ChildProcess::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

std::optional<int> ChildProcess::Wait(absl::Duration timeout) {
  const absl::Time deadline = absl::Now() + timeout;
  while (!status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (absl::Now() >= deadline) {
      break;
    } else {
      absl::SleepFor(absl::Milliseconds(2));
    }
  }
  return status_;
}

std::filesystem::path SiblingProgram(const std::string& name) {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / name;
}

}  // namespace landfall
