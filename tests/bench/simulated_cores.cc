// Linked into a learner and a worker, it makes them take the time that they would on a machine of
// 32 cores, multiplied by SIMULATED_SLOWDOWN. All work is still done. Its CPU time is measured,
// booked on the simulated core that is free first, and slept off. The processes of one machine
// share their cores through the file SIMULATED_CORES.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <mutex>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "common/base/thread_pool.h"
#include "task/rollout/training_runner.h"

namespace landfall {
namespace {

constexpr int kCores = 32;
// An assumption: what it takes to start a loop on all cores, and to learn that it has ended.
constexpr double kLoopOverheadS = 10e-6;

double SecondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double Now() { return SecondsOn(CLOCK_MONOTONIC); }
double ThreadSeconds() { return SecondsOn(CLOCK_THREAD_CPUTIME_ID); }
void SleepUntil(double time) { absl::SleepFor(absl::Seconds(time - Now())); }

const char* Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) std::abort();
  return value;
}

double Slowed(double seconds) {
  static const double kSlowdown = std::strtod(Variable("SIMULATED_SLOWDOWN"), nullptr);
  return kSlowdown * seconds;
}

// Books tasks of these lengths, none before `start`, and returns when the last one ends.
double Book(double start, std::span<const double> seconds) {
  using FreeTimes = std::array<double, kCores>;
  static const int kFile = open(Variable("SIMULATED_CORES"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  static auto* const kFree = [] {
    if (ftruncate(kFile, sizeof(FreeTimes)) != 0) std::abort();
    return static_cast<FreeTimes*>(
        mmap(nullptr, sizeof(FreeTimes), PROT_READ | PROT_WRITE, MAP_SHARED, kFile, 0));
  }();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  flock(kFile, LOCK_EX);
  double end = start;
  for (const double length : seconds) {
    double& free = *std::ranges::min_element(*kFree);
    free = std::max(free, start) + Slowed(length);
    end = std::max(end, free);
  }
  flock(kFile, LOCK_UN);
  return end;
}

// A thread's CPU time up to which it has slept, or 0 if the thread has never run a loop.
thread_local double paid_until = 0;

// Sleeps off what the thread has computed outside of loops.
void PayForSerialWork() {
  if (paid_until > 0) absl::SleepFor(absl::Seconds(Slowed(ThreadSeconds() - paid_until)));
  paid_until = ThreadSeconds();
}

}  // namespace

// The linker's --wrap sends the product's calls to these, under the names that CMakeLists.txt
// gives.

// Each simulated core has a real thread, so that the buffers of 32 threads are filled and summed.
// The threads take turns, which keeps them from disturbing one another's times.
void SimulatedLoop(ThreadPool* /*pool*/, int count,
                   const std::function<void(int)>& body) asm("__wrap_" LOOP_SYMBOL);
void SimulatedLoop(ThreadPool* /*pool*/, int count, const std::function<void(int)>& body) {
  static const auto kThreads = [] {
    std::array<std::unique_ptr<ThreadPool>, kCores> threads;
    for (auto& thread : threads) thread = std::make_unique<ThreadPool>(1);
    return threads;
  }();
  PayForSerialWork();
  const double start = Now();
  std::vector<double> seconds(count);
  for (int core = 0; core < std::min(count, kCores); ++core) {
    absl::Notification done;
    kThreads[core]->Schedule([&] {
      for (int index = core; index < count; index += kCores) {
        const double before = ThreadSeconds();
        body(index);
        seconds[index] = ThreadSeconds() - before;
      }
      done.Notify();
    });
    done.WaitForNotification();
  }
  SleepUntil(Book(start, seconds) + Slowed(kLoopOverheadS));
  paid_until = ThreadSeconds();
}

using UnitRun = absl::StatusOr<proto::UnitResult>(rollout::TrainingRunner*, const rollout::Actor&,
                                                  const proto::Unit&, const std::atomic<bool>&,
                                                  std::span<const std::byte>);
UnitRun RealUnit asm("__real_" UNIT_SYMBOL);
UnitRun SimulatedUnit asm("__wrap_" UNIT_SYMBOL);
absl::StatusOr<proto::UnitResult> SimulatedUnit(rollout::TrainingRunner* runner,
                                                const rollout::Actor& actor,
                                                const proto::Unit& unit,
                                                const std::atomic<bool>& cancel,
                                                std::span<const std::byte> states) {
  static std::mutex one_at_a_time;
  const double start = Now();
  std::unique_lock lock(one_at_a_time);
  const double before = ThreadSeconds();
  absl::StatusOr<proto::UnitResult> result = RealUnit(runner, actor, unit, cancel, states);
  const double end = Book(start, std::array{ThreadSeconds() - before});
  lock.unlock();
  SleepUntil(end);
  return result;
}

// A learner that waits for a sum wakes at a fixed rate, which is not slowed, so that is no work.
int RealPoll(pollfd* files, nfds_t count, int timeout_ms) asm("__real_poll");
int SimulatedPoll(pollfd* files, nfds_t count, int timeout_ms) asm("__wrap_poll");
int SimulatedPoll(pollfd* files, nfds_t count, int timeout_ms) {
  thread_local bool is_waiting = false;
  if (paid_until > 0 && !is_waiting) PayForSerialWork();
  const int ready = RealPoll(files, count, timeout_ms);
  is_waiting = ready == 0;
  if (paid_until > 0) paid_until = ThreadSeconds();
  return ready;
}

}  // namespace landfall
