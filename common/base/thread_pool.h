#pragma once

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace landfall {

// Runs jobs in order of arrival on threads that sleep when idle. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  // Drops the jobs that have not started, and waits for those that have.
  ~ThreadPool();

  [[nodiscard]] int threads() const { return static_cast<int>(threads_.size()); }

  void Schedule(std::function<void()> job) ABSL_LOCKS_EXCLUDED(mutex_);

  // Calls body(0) to body(count - 1) on the pool and on the calling thread, and waits for all.
  // `body` must not throw. Do not call this from a job that runs on the pool.
  void ParallelFor(int count, const std::function<void(int)>& body) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void Serve() ABSL_LOCKS_EXCLUDED(mutex_);

  absl::Mutex mutex_;
  std::deque<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace landfall
