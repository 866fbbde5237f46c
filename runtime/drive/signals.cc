#include "runtime/drive/signals.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "runtime/drive/timing.h"

namespace landfall::drive {
namespace {

// Signals that arrive within this time count as one, because `timeout` and similar programs signal
// both a process and its group.
constexpr double kDebounceS = 0.01;

constexpr std::array kCrashSignals = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
constexpr std::array kOperatorSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
// A closed pipe, a full quota or a write from the background is no reason to die or to pause.
constexpr std::array kIgnored = {SIGPIPE, SIGTTIN, SIGTTOU, SIGXFSZ};
constexpr std::array kHarmless = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH};

Requests requests;
std::atomic<double> interrupted_at_s = -1;
std::atomic<bool> may_exit = false;
thread_local std::atomic<bool>* this_thread_crashed = nullptr;

[[noreturn]] void Crash(int signal) {
  requests.crash = signal;
  if (this_thread_crashed != nullptr) *this_thread_crashed = true;
  Park();
}

void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (std::ranges::count(kCrashSignals, signal) > 0) {
    if (may_exit) std::_Exit(128 + signal);
    // The handler must not return to a faulting instruction, which would fault again, or to
    // abort(), which would end the process.
    if (info->si_code > 0 || info->si_pid == getpid()) Crash(signal);
    requests.crash = signal;
    return;
  }
  if (signal == SIGQUIT) requests.interrupts += 2;
  if (const double now_s = Now(); (signal == SIGINT || signal == SIGTERM) &&
                                  now_s - interrupted_at_s.exchange(now_s) > kDebounceS)
    ++requests.interrupts;
  requests.finish = true;
}

// An alternate stack lets a handler run after the thread's own stack has overflowed. Whoever gave
// the thread an earlier one, as a sanitizer does, finds it again when the thread ends.
class SpareStack {
 public:
  SpareStack() {
    const stack_t stack{.ss_sp = bytes_.data(), .ss_size = bytes_.size()};
    sigaltstack(&stack, &earlier_);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() { sigaltstack(&earlier_, nullptr); }

 private:
  std::array<char, size_t{64} << 10> bytes_{};
  stack_t earlier_{};
};

}  // namespace

void CatchSignals() {
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  for (int signal = 1; signal < NSIG; ++signal) {
    const auto is_in = [signal](const auto& all) { return std::ranges::count(all, signal) > 0; };
    struct sigaction before{};
    if (is_in(kHarmless) || sigaction(signal, nullptr, &before) != 0) continue;
    if (is_in(kIgnored)) {
      std::signal(signal, SIG_IGN);
    } else if (is_in(kOperatorSignals) || is_in(kCrashSignals) || before.sa_handler == SIG_DFL) {
      // Other signals are caught only if they have no handler yet, since an SDK may use them, for
      // example for its timers.
      sigaction(signal, &action, nullptr);
    }
  }
  may_exit = false;
  std::atexit([] {
    if (!may_exit) Crash(kExited);
  });
}

void AllowExit() { may_exit = true; }

const Requests& Requested() { return requests; }

void NoteCrashesIn(std::atomic<bool>& crashed) {
  this_thread_crashed = &crashed;
  thread_local SpareStack stack;
}

void Park() {
  for (;;) pause();
}

}  // namespace landfall::drive
