#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

namespace landfall::drive {

// Shows the loop's progress on standard error. It writes from a background thread, so that a slow
// terminal cannot make a step late. Only one other thread at a time may use it.
class Progress {
 public:
  Progress() : thread_([this](const std::stop_token& stop) { Show(stop); }) {}

  // Updates the status line. `phase` and `hint` must be string literals. A `length_s` of 0 means
  // that the drive has no set length.
  void Set(const char* phase, const char* hint, double running_s, double length_s) {
    hint_ = hint;
    phase_ = phase;
    running_s_ = static_cast<float>(running_s);
    length_s_ = static_cast<float>(length_s);
  }

  // These queue one line of text. They allocate nothing, and drop the line if the queue is full.
  void Say(const char* text) { Add(text, /*is_warning=*/false); }
  void Warn(const char* text) { Add(text, /*is_warning=*/true); }

  // Writes the queued lines, ends the background thread, and returns the first 100 warnings.
  std::vector<std::string> Finish();

 private:
  struct Line {
    std::array<char, 320> text;
    bool is_warning;
  };

  void Add(const char* text, bool is_warning);
  void Show(const std::stop_token& stop);
  void WriteLines(const char* erase_line);

  std::atomic<const char*> phase_ = nullptr;
  std::atomic<const char*> hint_ = "";
  std::atomic<float> running_s_ = 0;
  std::atomic<float> length_s_ = 0;
  // A ring buffer. The lines from `read_` to `written_` belong to the background thread.
  std::array<Line, 32> lines_{};
  std::atomic<size_t> written_ = 0;
  std::atomic<size_t> read_ = 0;
  std::vector<std::string> warnings_;
  std::jthread thread_;
};

}  // namespace landfall::drive
