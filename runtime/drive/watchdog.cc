#include "runtime/drive/watchdog.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "runtime/drive/signals.h"

namespace landfall::drive {
namespace {

// Time is counted in ticks, so that a process that was suspended does not blame its driver.
constexpr double kTickS = 0.01;
constexpr double kGracePeriodS = 0.05;
constexpr int kWakeSignal = SIGURG;
constexpr long kNoCall = 0;
constexpr long kAbandoned = -1;

struct WatchState {
  long calls = 0;
  // The number of the call that is under way.
  std::atomic<long> call = kNoCall;
  std::atomic<long> late_call = kNoCall;
  std::atomic<double> limit_s = 0;
  std::atomic<bool> crashed = false;
};

thread_local WatchState* this_thread_watch = nullptr;

// Interrupts `thread`. The handler has no SA_RESTART, so a blocked system call returns with EINTR.
void Wake(std::thread& thread) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  sigaction(kWakeSignal, &action, nullptr);
  pthread_kill(thread.native_handle(), kWakeSignal);
}

}  // namespace

bool RunWatched(std::function<void()> work) {
  const auto watch = std::make_shared<WatchState>();
  std::packaged_task<void()> task(std::move(work));
  std::future<void> result = task.get_future();
  std::thread thread([watch, task = std::move(task)]() mutable {
    this_thread_watch = watch.get();
    NoteCrashesIn(watch->crashed);
    task();
  });
  long last_call = kNoCall;
  double waited_s = 0;
  while (result.wait_for(std::chrono::duration<double>(kTickS)) != std::future_status::ready) {
    long call = watch->call;
    waited_s = call != kNoCall && std::exchange(last_call, call) == call ? waited_s + kTickS : 0;
    const bool stop_requested = Requested().finish || Requested().crash != 0;
    const double limit_s = std::isinf(watch->limit_s) && stop_requested ? 1 : watch->limit_s.load();
    const bool was_woken = watch->late_call == call;
    if (waited_s > limit_s && !was_woken) {
      watch->late_call = call;
      Wake(thread);
    }
    if (watch->crashed || (was_woken && waited_s > limit_s + kGracePeriodS &&
                           watch->call.compare_exchange_strong(call, kAbandoned))) {
      thread.detach();
      return false;
    }
  }
  thread.join();
  result.get();
  return true;
}

WatchedCall::WatchedCall(double limit_s) : number_(++this_thread_watch->calls) {
  this_thread_watch->limit_s = limit_s;
  this_thread_watch->call = number_;
}

bool WatchedCall::End() const {
  if (this_thread_watch->call.exchange(kNoCall) == kAbandoned) Park();
  return this_thread_watch->late_call != number_;
}

}  // namespace landfall::drive
