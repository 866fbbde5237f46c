// Linked into a learner and a worker, it makes them take the time that they would on a machine of
// 32 cores, multiplied by the number in the file SIMULATED_SLOWDOWN. All work is still done. Its
// CPU time is measured, booked on the simulated core that is free first, and slept off. The
// processes of one machine share their cores through the file SIMULATED_CORES.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>

#include "absl/time/clock.h"
#include "common/base/thread_pool.h"
#include "learner/sum/protocol.h"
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

// The factor is 0 until the file exists.
double Slowdown() {
  double factor = 0;
  std::ifstream(Variable("SIMULATED_SLOWDOWN")) >> factor;
  return factor;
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
  const double slowdown = Slowdown();
  for (const double length : seconds) {
    double& free = *std::ranges::min_element(*kFree);
    free = std::max(free, start) + slowdown * length;
    end = std::max(end, free);
  }
  flock(kFile, LOCK_UN);
  return end;
}

// A thread's CPU time up to which it has slept, or 0 if the thread has never run a loop.
thread_local double paid_until = 0;

// Sleeps off what the thread has computed outside of loops.
void PayForSerialWork() {
  const double owed = ThreadSeconds() - paid_until;
  if (paid_until > 0) absl::SleepFor(absl::Seconds(owed * Slowdown()));
  paid_until = ThreadSeconds();
}

}  // namespace

// The linker's --wrap sends the product's calls to these, under the names that CMakeLists.txt
// gives.

// The tasks run on one real thread, whose caches are as warm as those of a core of their own would
// be, and each is booked with their mean time.
void SimulatedLoop(ThreadPool* /*pool*/, int count,
                   const std::function<void(int)>& body) asm("__wrap_" LOOP_SYMBOL);
void SimulatedLoop(ThreadPool* /*pool*/, int count, const std::function<void(int)>& body) {
  PayForSerialWork();
  const double start = Now();
  const double before = ThreadSeconds();
  for (int index = 0; index < count; ++index) body(index);
  const std::vector<double> seconds(count, (ThreadSeconds() - before) / count);
  SleepUntil(Book(start, seconds) + Slowdown() * kLoopOverheadS);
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

// The one real thread leaves one gradient, where the simulated cores would leave one each. So
// before a sum is sent off, that many are added up. A learner that works alone is spared this,
// which can only lower the speed-up of several.
ssize_t RealSend(int socket, const void* bytes, size_t size, int flags) asm("__real_send");
ssize_t SimulatedSend(int socket, const void* bytes, size_t size, int flags) asm("__wrap_send");
ssize_t SimulatedSend(int socket, const void* bytes, size_t size, int flags) {
  const auto* message = static_cast<const sum::Message*>(bytes);
  if (size == sizeof(sum::Message) && message->kind == sum::Message::Kind::kSum) {
    PayForSerialWork();
    static std::vector<uint32_t> gradients;
    const size_t words = message->size;
    gradients.resize(std::max(gradients.size(), (kCores + 1) * words));
    paid_until = ThreadSeconds();
    SimulatedLoop(nullptr, kCores, [words](int core) {
      uint32_t* total = gradients.data();
      std::transform(total, total + words, total + (core + 1) * words, total, std::plus());
    });
  }
  return RealSend(socket, bytes, size, flags);
}

// A learner that waits for a sum wakes at a fixed rate, which is not slowed, so that is no work.
int RealPoll(pollfd* files, nfds_t count, int timeout_ms) asm("__real_poll");
int SimulatedPoll(pollfd* files, nfds_t count, int timeout_ms) asm("__wrap_poll");
int SimulatedPoll(pollfd* files, nfds_t count, int timeout_ms) {
  // When the thread's last call ran out of time, or 0 if it did not.
  thread_local double woke_at = 0;
  const int ready = RealPoll(files, count, timeout_ms);
  if (paid_until > 0 && woke_at > 0) paid_until += ThreadSeconds() - woke_at;
  woke_at = ready == 0 ? ThreadSeconds() : 0;
  return ready;
}

}  // namespace landfall
