#pragma once

#include <string>
#include <thread>

#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace landfall::telemetry {

// Shows a job's progress: as one line that is redrawn on a terminal, and otherwise as a log line
// every 10 s. Not thread-safe.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  // Removes the line.
  ~Progress();

  // `done` runs from 0 to 1.
  void Show(double done, const std::string& text);

 private:
  bool live_;
  absl::Time next_;
};

// Shows `text` and the elapsed time until it is destroyed, for work whose progress is unknown. It
// shows nothing in the first second.
class Busy {
 public:
  explicit Busy(std::string text);
  ~Busy();

 private:
  absl::Notification done_;
  std::jthread thread_;
};

// Calls `work` and returns its result, showing `text` while it runs.
template <typename Work>
auto ShowWhile(std::string text, const Work& work) {
  const Busy busy(std::move(text));
  return work();
}

// Formats a duration as in "45s", "3m05s", "2h10m".
std::string ShortDuration(double seconds);

// Formats a count as in "950", "15.2k", "3.00M".
std::string ShortCount(double count);

}  // namespace landfall::telemetry
