#include "common/base/isolate.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <limits>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/child_process.h"
#include "common/base/files.h"

namespace landfall {
namespace {

constexpr std::string_view kChildFlag = "--isolated-child";
constexpr size_t kMostBytes = std::numeric_limits<int>::max();
constexpr int kCannotStart = 127;

// The request and the reply are files in memory, so neither side can block the other as on a full
// pipe.
std::string PathOf(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

std::string DescribeExit(int status) {
  const char* signal = status > 128 ? sigdescr_np(status - 128) : nullptr;
  return signal != nullptr ? signal : absl::StrCat("exit status ", status);
}

// Whether an exit status is the fault of the machine and not of the work. A machine that shuts down
// signals every process, and one that is out of resources cannot start a program.
bool IsMachineFault(int status) {
  return status == 128 + SIGTERM || status == 128 + SIGINT || status == 128 + SIGHUP ||
         status == kCannotStart;
}

absl::StatusOr<std::string> RunChild(std::string_view request, const IsolationLimits& limits,
                                     const std::atomic<bool>& cancel) {
  const int input = memfd_create("request", MFD_CLOEXEC);
  const int output = memfd_create("answer", MFD_CLOEXEC);
  const absl::Cleanup closer = [input, output] {
    for (const int descriptor : {input, output}) {
      if (descriptor >= 0) close(descriptor);
    }
  };
  if (input < 0 || output < 0) return absl::ErrnoToStatus(errno, "cannot prepare a child process");
  ABSL_RETURN_IF_ERROR(AppendToFile(PathOf(input), request));
  ABSL_ASSIGN_OR_RETURN(ChildProcess child,
                        ChildProcess::Start({"/proc/self/exe", std::string(kChildFlag)},
                                            {.output = output,
                                             .hidden_variables = "LANDFALL_",
                                             .input = input,
                                             .memory_bytes = limits.memory_bytes}));
  const absl::Time deadline = absl::Now() + limits.time;
  std::optional<int> status;
  while (!(status = child.Wait(absl::Milliseconds(20)))) {
    if (cancel) return absl::CancelledError("cancelled");
    if (absl::Now() > deadline) {
      return absl::DeadlineExceededError(
          absl::StrCat("its process took more than ", absl::FormatDuration(limits.time)));
    }
  }
  if (IsMachineFault(*status))
    return absl::UnavailableError(absl::StrCat(
        "a child process was interrupted or could not start (", DescribeExit(*status), ")"));
  if (*status != 0)
    return absl::AbortedError(absl::StrCat("its process crashed (", DescribeExit(*status), ")"));
  return ReadFile(PathOf(output), kMostBytes);
}

}  // namespace

absl::StatusOr<std::string> RunIsolated(std::string_view request, const IsolationLimits& limits,
                                        const std::atomic<bool>& cancel) {
  absl::StatusOr<std::string> answer = RunChild(request, limits, cancel);
  const absl::Status& status = answer.status();
  if (status.ok() || absl::IsAborted(status) || absl::IsDeadlineExceeded(status) ||
      absl::IsCancelled(status))
    return answer;
  return absl::UnavailableError(status.message());
}

bool IsIsolatedChild(int argc, char** argv) { return argc == 2 && argv[1] == kChildFlag; }

int AnswerParent(std::string (*answer)(std::string_view request)) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const absl::StatusOr<std::string> request = ReadFile(PathOf(STDIN_FILENO), kMostBytes);
  return request.ok() && AppendToFile(PathOf(STDOUT_FILENO), answer(*request)).ok() ? 0 : 1;
}

}  // namespace landfall
