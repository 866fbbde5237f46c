#pragma once

#include <functional>
#include <thread>
#include <utility>

#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace landfall::rpc {

// Calls a function on a thread of its own, after each `interval`, until it is destroyed. Ticks that
// were missed while the process was suspended are not made up for.
class Ticker {
 public:
  Ticker(absl::Duration interval, std::function<void()> tick)
      : thread_([this, interval, tick = std::move(tick)] {
          while (!ended_.WaitForNotificationWithTimeout(interval)) tick();
        }) {}
  ~Ticker() { ended_.Notify(); }

 private:
  absl::Notification ended_;
  std::jthread thread_;
};

}  // namespace landfall::rpc
