#include "common/base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <utility>

#include "absl/synchronization/blocking_counter.h"

namespace landfall {
namespace {

// Waking a thread takes as long as a short loop, and loops tend to follow one another. So a thread
// spins briefly before it sleeps, and yields to any other thread that wants its core.
template <typename Predicate>
void SpinUntil(const Predicate& is_ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
  while (!is_ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Serve(); });
}

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(mutex_);
  closing_ = true;
}

void ThreadPool::Schedule(std::function<void()> job) {
  const absl::MutexLock lock(mutex_);
  jobs_.push_back(std::move(job));
}

void ThreadPool::ParallelFor(int count, const std::function<void(int)>& body) {
  // The loop's state is shared, because on a busy machine a pool thread may wake only after the
  // others have finished the loop and this call has returned.
  struct Loop {
    explicit Loop(int iterations) : unfinished(iterations) {}
    std::atomic<int> next = 0;
    std::atomic<int> done = 0;
    absl::BlockingCounter unfinished;
  };
  const auto loop = std::make_shared<Loop>(count);
  const auto work = [loop, count, &body] {
    for (int index = loop->next++; index < count; index = loop->next++) {
      body(index);
      ++loop->done;
      loop->unfinished.DecrementCount();
    }
  };
  const int helpers = std::min(count - 1, static_cast<int>(threads_.size()));
  const auto help = [this, work] {
    work();
    SpinUntil([this] {
      const absl::MutexLock lock(mutex_);
      return !jobs_.empty();
    });
  };
  for (int i = 0; i < helpers; ++i) Schedule(help);
  work();
  SpinUntil([&] { return loop->done == count; });
  loop->unfinished.Wait();
}

void ThreadPool::Serve() {
  const auto has_job_or_is_closing = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return closing_ || !jobs_.empty();
  };
  while (true) {
    std::function<void()> job;
    {
      const absl::MutexLock lock(mutex_, absl::Condition(&has_job_or_is_closing));
      if (closing_) return;
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    job();
  }
}

}  // namespace landfall
