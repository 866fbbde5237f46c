#pragma once

#include <functional>

namespace landfall::drive {

// Runs `work` on a new thread, waits for it, and rethrows any exception from it. Returns false if
// the thread crashed or was stuck in a WatchedCall. Such a thread is abandoned: it never continues
// `work`, but it may still hold locks and write to the buffers of the call that it was in.
bool RunWatched(std::function<void()> work);

// Marks a call into a driver, on a thread of RunWatched. A call that lasts longer than `limit_s` is
// interrupted by a signal, and if it still does not return, its thread is abandoned. An infinite
// limit becomes 1 s once the user asks to stop.
class WatchedCall {
 public:
  explicit WatchedCall(double limit_s);

  // Marks the end of the call, and returns whether it finished within the limit.
  [[nodiscard]] bool End() const;

 private:
  long number_;
};

}  // namespace landfall::drive
