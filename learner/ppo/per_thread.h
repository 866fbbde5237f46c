#pragma once

#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace landfall::ppo {

// One T for each thread that asks, so that its buffers stay in that thread's cache.
template <typename T>
class PerThread {
 public:
  // The `arguments` are for T's constructor, if this thread has none yet. Thread-safe.
  template <typename... Arguments>
  T& Get(Arguments&&... arguments) {
    const std::scoped_lock lock(mutex_);
    return values_.try_emplace(std::this_thread::get_id(), std::forward<Arguments>(arguments)...)
        .first->second;
  }

  // Use it only while no thread calls Get.
  std::map<std::thread::id, T>& all() { return values_; }

 private:
  std::mutex mutex_;
  std::map<std::thread::id, T> values_;
};

}  // namespace landfall::ppo
