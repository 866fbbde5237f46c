#include "runtime/drive/progress.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace landfall::drive {

void Progress::Show(const std::stop_token& stop) const {
  const bool is_live = isatty(STDERR_FILENO) != 0;
  const char* const erase_line = is_live ? "\r\033[K" : "";
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  const auto is_over = [&stop] { return stop.stop_requested(); };
  for (int seconds = 1; !sleep.wait_for(lock, stop, std::chrono::seconds(1), is_over); ++seconds) {
    if (phase_ == nullptr || (!is_live && seconds % 10 != 2)) continue;
    std::fprintf(stderr, "%s%s, %.0f", erase_line, phase_.load(), running_s_.load());
    if (length_s_ > 0) std::fprintf(stderr, " of %.0f", length_s_.load());
    std::fputs(is_live ? " s; Ctrl-C stops the robot" : " s\n", stderr);
  }
  std::fputs(erase_line, stderr);
}

}  // namespace landfall::drive
