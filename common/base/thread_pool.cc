#include "common/base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "absl/synchronization/blocking_counter.h"

namespace landfall {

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
  // Shared, because on a busy machine a helper may wake only after the others have done it all.
  struct Loop {
    explicit Loop(int iterations) : unfinished(iterations) {}
    std::atomic<int> next = 0;
    absl::BlockingCounter unfinished;
  };
  const auto loop = std::make_shared<Loop>(count);
  const auto work = [loop, count, &body] {
    for (int index = loop->next++; index < count; index = loop->next++) {
      body(index);
      loop->unfinished.DecrementCount();
    }
  };
  const int helpers = std::min(count - 1, static_cast<int>(threads_.size()));
  for (int i = 0; i < helpers; ++i) Schedule(work);
  work();
  loop->unfinished.Wait();
}

void ThreadPool::Serve() {
  const auto has_news = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return closing_ || !jobs_.empty();
  };
  while (true) {
    std::function<void()> job;
    {
      const absl::MutexLock lock(mutex_, absl::Condition(&has_news));
      if (closing_) return;
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    job();
  }
}

}  // namespace landfall
