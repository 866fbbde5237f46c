#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace landfall::drive {

// Tells on standard error how far the loop is. It writes from a thread of its own, so that a slow
// terminal cannot make a step late.
class Progress {
 public:
  Progress() : thread_([this](const std::stop_token& stop) { Show(stop); }) {}

  // `phase` is a literal. A `length_s` of 0 means no end.
  void Set(const char* phase, double running_s, double length_s) {
    phase_ = phase;
    running_s_ = static_cast<float>(running_s);
    length_s_ = static_cast<float>(length_s);
  }

 private:
  void Show(const std::stop_token& stop) const;

  std::atomic<const char*> phase_ = nullptr;
  std::atomic<float> running_s_ = 0;
  std::atomic<float> length_s_ = 0;
  std::jthread thread_;
};

}  // namespace landfall::drive
