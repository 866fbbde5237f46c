#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "policy/controller/controller_spec.h"

namespace landfall::runtime {

// A log's first line, and the columns of its values: the inputs, their ages, each joint's wanted
// target, sent target, kp and kd, and whether an operator corrected the step.
std::string LogTitle(const policy::ControllerSpec& controller, float limit_scale,
                     const std::string& weights_sha256);
std::vector<std::string> LogColumns(const policy::ControllerSpec& controller,
                                    std::span<const policy::InputSpec> inputs);

// Writes rows of numbers to a CSV file from a background thread. Only one other thread may add
// rows.
class Log {
 public:
  // `title` becomes the file's first line, and `columns` follow the columns `step`, `time_s` and
  // `state`. With `waits`, Begin waits for room in the buffer instead of dropping a row. Returns
  // null on failure, with the reason in `error`.
  static std::unique_ptr<Log> Open(const std::string& path, const std::string& title,
                                   const std::vector<std::string>& columns, bool waits,
                                   std::string& error);
  ~Log() { Finish(); }

  // Returns the next row's values, to be filled in before Commit. The span is empty if the buffer
  // is full: that step is then missing from the file, and needs no Commit.
  std::span<float> Begin(double time_s, const char* state);
  void Commit() { written_.fetch_add(1, std::memory_order_release); }

  // Closes the file, and returns the number of rows that are missing from it.
  long Finish();

 private:
  struct RowHeader {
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
  // A ring buffer. The rows from `read_` to `written_` belong to the background thread.
  std::vector<RowHeader> row_headers_;
  std::vector<float> values_;
  std::atomic<size_t> written_ = 0;
  std::atomic<size_t> read_ = 0;
  // The number of rows in the file. Only the background thread uses it, until that thread has
  // ended.
  long saved_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace landfall::runtime
