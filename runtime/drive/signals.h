// Turns signals, crashes and calls of exit() into requests to the loop, so that the robot is
// stopped before the process ends.
#pragma once

#include <atomic>

namespace landfall::drive {

struct Requests {
  // Asks for the robot to come to rest. Any signal that would end or suspend the process sets it.
  std::atomic<bool> finish = false;
  // The number of times that SIGINT or SIGTERM has arrived. SIGQUIT counts as two.
  std::atomic<int> interrupts = 0;
  // The signal that a thread crashed with, or kExited. That thread never runs again.
  std::atomic<int> crash = 0;
};

// The value of Requests::crash after a thread has called exit().
inline constexpr int kExited = -1;

// Installs the handlers. Call it again after opening a driver, since SDKs install their own.
void CatchSignals();
// After this call, exit() or a crash ends the process as usual.
void AllowExit();

const Requests& Requested();

// Arranges for `crashed` to be set if the calling thread crashes.
void NoteCrashesIn(std::atomic<bool>& crashed);

// Suspends the calling thread for good.
[[noreturn]] void Park();

}  // namespace landfall::drive
