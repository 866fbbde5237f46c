#include "runtime/drive/timing.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <ctime>

namespace landfall::drive {
namespace {

constexpr double kShortestS = 1e-8;
constexpr double kBinRatio = 1.01;

}  // namespace

void Durations::Add(double seconds) {
  const auto bin = static_cast<size_t>(
      std::lround(std::log(std::max(1.0, seconds / kShortestS)) / std::log(kBinRatio)));
  ++counts_[std::min(bin, counts_.size() - 1)];
  ++total_;
}

double Durations::Quantile(double share) const {
  int64_t seen = 0;
  for (size_t bin = 0; total_ > 0 && bin < counts_.size(); ++bin) {
    seen += counts_[bin];
    if (static_cast<double>(seen) >= share * static_cast<double>(total_))
      return kShortestS * std::pow(kBinRatio, bin);
  }
  return 0;
}

double Now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void SleepUntil(double time_s) {
  const double whole = std::floor(time_s);
  const timespec until{static_cast<time_t>(whole), static_cast<long>(1e9 * (time_s - whole))};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

}  // namespace landfall::drive
