#pragma once

#include <string>
#include <thread>

#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace landfall::telemetry {

// Shows how far a job is: one line that is redrawn on a terminal, and otherwise a plain line now
// and then. Not thread-safe.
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

// While it lives, shows `text` with the time so far, for work that cannot tell how far it is. It is
// silent for the first second.
class Busy {
 public:
  explicit Busy(std::string text);
  ~Busy();

 private:
  absl::Notification done_;
  std::jthread thread_;
};

// What `work` returns, with `text` shown meanwhile.
template <typename Work>
auto ShowWhile(std::string text, const Work& work) {
  const Busy busy(std::move(text));
  return work();
}

// "45s", "3m05s", "2h10m".
std::string ShortDuration(double seconds);

// "950", "15.2k", "3.00M".
std::string ShortCount(double count);

}  // namespace landfall::telemetry
