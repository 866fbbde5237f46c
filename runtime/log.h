#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace landfall::runtime {

// Writes rows of numbers to a CSV file from a thread of its own. One other thread may add them.
class Log {
 public:
  // `title` is the first line. The columns follow `step`, `time_s` and `state`. Null on failure.
  static std::unique_ptr<Log> Open(const std::string& path, const std::string& title,
                                   const std::vector<std::string>& columns, bool waits,
                                   std::string& error);
  ~Log() { Finish(); }

  // The next row's values, to fill in before Commit. Empty if there is no room: that step is then
  // missing from the file, and needs no Commit.
  std::span<float> Begin(double time_s, const char* state);
  void Commit() { written_.fetch_add(1, std::memory_order_release); }

  // Closes the file, and returns how many rows are not in it.
  long Finish();

 private:
  struct Head {
    long step;
    double time_s;
    const char* state;
  };

  Log(std::FILE* file, size_t width, bool waits);
  void Drain();

  std::FILE* file_;
  size_t width_;
  bool waits_;
  long steps_ = 0;
  // A ring. The rows from `read_` to `written_` are the writing thread's.
  std::vector<Head> heads_;
  std::vector<float> values_;
  std::atomic<size_t> written_ = 0;
  std::atomic<size_t> read_ = 0;
  // Only that thread touches it until it has ended.
  long saved_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace landfall::runtime
