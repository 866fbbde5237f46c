#include "common/telemetry/progress.h"

#include <algorithm>
#include <cmath>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/telemetry/console.h"

namespace landfall::telemetry {

Progress::Progress()
    : live_(ErrorsGoToTerminal()), next_(absl::Now() + absl::Seconds(live_ ? 0 : 2)) {}

Progress::~Progress() {
  if (live_) SetStatusLine("");
}

void Progress::Show(double done, const std::string& text) {
  const absl::Time now = absl::Now();
  if (now < next_) return;
  next_ = now + (live_ ? absl::Milliseconds(100) : absl::Seconds(10));
  const std::string line =
      absl::StrFormat("%3.0f%%  %s", std::floor(100 * std::clamp(done, 0.0, 1.0)), text);
  if (live_) {
    SetStatusLine(line);
  } else {
    LOG(INFO) << line;
  }
}

Busy::Busy(std::string text)
    : thread_([this, text = std::move(text)] {
        const bool live = ErrorsGoToTerminal();
        for (int seconds = 1; !done_.WaitForNotificationWithTimeout(absl::Seconds(1)); ++seconds) {
          const std::string line = absl::StrFormat("%s, %s", text, ShortDuration(seconds));
          if (live) SetStatusLine(line);
          LOG_IF(INFO, !live && seconds % 10 == 2) << line;
        }
        if (live) SetStatusLine("");
      }) {}

Busy::~Busy() { done_.Notify(); }

std::string ShortDuration(double seconds) {
  const int64_t whole = std::llround(std::min(seconds, 1e12));
  if (whole < 60) return absl::StrFormat("%ds", whole);
  if (whole < 3600) return absl::StrFormat("%dm%02ds", whole / 60, whole % 60);
  return absl::StrFormat("%dh%02dm", whole / 3600, whole / 60 % 60);
}

std::string ShortCount(double count) {
  if (count < 999.5) return absl::StrFormat("%.0f", count);
  if (count < 999'950) return absl::StrFormat("%.1fk", count / 1e3);
  if (count < 999'995'000) return absl::StrFormat("%.2fM", count / 1e6);
  return absl::StrFormat("%.2fG", count / 1e9);
}

}  // namespace landfall::telemetry
