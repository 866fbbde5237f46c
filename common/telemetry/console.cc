#include "common/telemetry/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/internal/globals.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace landfall::telemetry {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

class Console final : public absl::LogSink {
 public:
  static Console& Get() {
    static absl::NoDestructor<Console> console;
    return *console;
  }

  void set_style(LogStyle style) {
    const absl::MutexLock lock(mutex_);
    style_ = style;
  }

  void Send(const absl::LogEntry& entry) override {
    const absl::MutexLock lock(mutex_);
    const absl::LogSeverity severity = entry.log_severity();
    // gRPC logs the errors that it also returns, and we report those in our own words. A log entry
    // does not name its library, so gRPC's are recognised by their source paths. This decides only
    // what is printed.
    const bool from_grpc = absl::StrContains(entry.source_filename(), "src/core/") ||
                           absl::StrContains(entry.source_filename(), "src/cpp/");
    if (from_grpc && std::getenv("GRPC_VERBOSITY") == nullptr) return;
    if (style_ == LogStyle::kQuiet && severity == absl::LogSeverity::kInfo) return;
    std::string line(status_.empty() ? "" : kClearLine);
    if (style_ == LogStyle::kService) {
      line += absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ ", entry.timestamp(), absl::UTCTimeZone());
    }
    if (severity != absl::LogSeverity::kInfo) {
      line += severity == absl::LogSeverity::kWarning ? "warning: " : "error: ";
    }
    Write(absl::StrCat(line, entry.text_message(), "\n", status_));
  }

  void SetStatus(std::string status) {
    const absl::MutexLock lock(mutex_);
    winsize window{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
      status = status.substr(0, window.ws_col - 1);
    }
    if (!status.empty() || !status_.empty()) Write(absl::StrCat(kClearLine, status));
    status_ = std::move(status);
  }

 private:
  static void Write(std::string_view text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
  }

  absl::Mutex mutex_;
  LogStyle style_ ABSL_GUARDED_BY(mutex_) = LogStyle::kCommand;
  std::string status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void StartLogging(LogStyle style) {
  // Abseil ends a process that calls InitializeLog twice, and in Python another module may call it.
  // This does the same, but for a time zone that the console does not use.
  absl::log_internal::SetInitialized();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  Console::Get().set_style(style);
  absl::AddLogSink(&Console::Get());
}

bool ErrorsGoToTerminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void SetStatusLine(std::string line) { Console::Get().SetStatus(std::move(line)); }

}  // namespace landfall::telemetry
