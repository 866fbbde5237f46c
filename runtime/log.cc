#include "runtime/log.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/csv/cell.h"
#include "policy/file/policy.h"

namespace landfall::runtime {
namespace {

namespace fs = std::filesystem;

// The capacity of the ring buffer: a few seconds at 1 kHz, or at a camera's rate if the rows hold
// images.
size_t BufferRows(size_t width) {
  return std::clamp<size_t>((size_t{1} << 22) / (width + 1), 128, 4096);
}

constexpr std::chrono::milliseconds kPollInterval(5);

constexpr std::string_view kTitleStart = "landfall log";

// A spreadsheet may have put a BOM or quotes before the title.
bool HoldsSomethingElse(const std::string& path) {
  if (std::error_code missing; !fs::is_regular_file(path, missing) || fs::is_empty(path, missing))
    return false;
  std::string start(32, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find(kTitleStart) == std::string::npos;
}

// Renames an existing log to the first free name of PATH.1, PATH.2 and so on, because a robot's log
// cannot be reproduced.
void RotateExistingLog(const std::string& path, std::error_code& error) {
  if (std::error_code missing; !fs::is_regular_file(path, missing) || fs::is_empty(path, missing))
    return;
  int number = 1;
  while (fs::exists(path + "." + std::to_string(number), error)) ++number;
  fs::rename(path, path + "." + std::to_string(number), error);
}

template <typename Number>
void Append(Number value, std::string& text) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

std::string LogTitle(const policy::ControllerSpec& controller, float limit_scale,
                     const std::string& weights_sha256) {
  return std::string(kTitleStart) + "; format 1; period_s " + std::to_string(controller.period_s) +
         "; limit_scale " + std::to_string(limit_scale) + "; weights_sha256 " + weights_sha256;
}

std::vector<std::string> LogColumns(const policy::ControllerSpec& controller,
                                    std::span<const policy::InputSpec> inputs) {
  std::vector<std::string> columns;
  for (const policy::InputSpec& input : inputs) {
    for (int i = 0; i < input.size; ++i)
      columns.push_back(input.name + "." + controller.ElementName(input, i));
  }
  for (const policy::InputSpec& input : inputs) columns.push_back("age_s." + input.name);
  for (const policy::JointSpec& joint : controller.joints) {
    for (const char* part : {"wanted.", "target.", "kp.", "kd."})
      columns.push_back(part + joint.name);
  }
  columns.emplace_back(policy::kCorrectedColumn);
  return columns;
}

std::unique_ptr<Log> Log::Open(const std::string& path, const std::string& title,
                               const std::vector<std::string>& columns, bool waits,
                               std::string& error) {
  if (HoldsSomethingElse(path)) {
    error = "cannot write the log " + path + ": that file is not a log; choose another name";
    return nullptr;
  }
  std::error_code failure;
  RotateExistingLog(path, failure);
  std::string header = "# " + title + "\nstep,time_s,state";
  // The joints' names come from the model. Each follows a prefix, so a spreadsheet cannot take a
  // column's name for a formula.
  for (const std::string& column : columns) header += "," + csv::Cell(column);
  header += "\n";
  std::FILE* file = failure ? nullptr : std::fopen(path.c_str(), "we");
  if (file != nullptr && std::fputs(header.c_str(), file) >= 0 && std::fflush(file) == 0)
    return std::unique_ptr<Log>(new Log(file, columns.size(), waits));
  error =
      "cannot write the log " + path + ": " + (failure ? failure.message() : std::strerror(errno));
  if (file != nullptr) std::fclose(file);
  return nullptr;
}

Log::Log(std::FILE* file, size_t width, bool waits)
    : file_(file),
      width_(width),
      waits_(waits),
      row_headers_(BufferRows(width)),
      values_(row_headers_.size() * width) {
  thread_ = std::thread([this] {
    for (; !closing_; std::this_thread::sleep_for(kPollInterval)) Drain();
    Drain();
  });
}

std::span<float> Log::Begin(double time_s, const char* state) {
  const long step = steps_++;
  const size_t next = written_.load(std::memory_order_relaxed);
  for (; next - read_.load(std::memory_order_acquire) == row_headers_.size();
       std::this_thread::sleep_for(kPollInterval)) {
    if (!waits_) return {};
  }
  row_headers_[next % row_headers_.size()] = {step, time_s, state};
  return std::span(values_).subspan(next % row_headers_.size() * width_, width_);
}

void Log::Drain() {
  const size_t first = read_.load(std::memory_order_relaxed);
  const size_t end = written_.load(std::memory_order_acquire);
  if (first == end) return;
  std::string text;
  for (size_t row = first; row < end; ++row) {
    const RowHeader& row_header = row_headers_[row % row_headers_.size()];
    Append(row_header.step, text);
    Append(row_header.time_s, text += ",");
    text.append(",").append(row_header.state);
    for (const float value :
         std::span(values_).subspan(row % row_headers_.size() * width_, width_)) {
      text += ",";
      if (!std::isnan(value)) Append(value, text);
    }
    text += "\n";
  }
  read_.store(end, std::memory_order_release);
  if (std::fputs(text.c_str(), file_) >= 0 && std::fflush(file_) == 0)
    saved_ += static_cast<long>(end - first);
}

long Log::Finish() {
  if (thread_.joinable()) {
    closing_ = true;
    thread_.join();
    std::fclose(file_);
  }
  return steps_ - saved_;
}

}  // namespace landfall::runtime
