#pragma once

#include <array>
#include <cstdint>

namespace landfall::drive {

// A histogram of durations from 10 ns to an hour. It is accurate to 0.5%, and has a fixed size.
class Durations {
 public:
  void Add(double seconds);
  // The shortest duration, in s, that `share` of all durations do not exceed, or 0 if there are
  // none.
  [[nodiscard]] double Quantile(double share) const;

 private:
  std::array<int64_t, 2700> counts_{};
  int64_t total_ = 0;
};

// Both functions use the monotonic clock, in s.
double Now();
void SleepUntil(double time_s);

}  // namespace landfall::drive
