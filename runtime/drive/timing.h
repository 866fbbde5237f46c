#pragma once

#include <array>
#include <cstdint>

namespace landfall::drive {

// Durations from 10 ns to an hour, to within 0.5%, in constant memory.
class Durations {
 public:
  void Add(double seconds);
  // The least that this share of them does not exceed; 0 if there are none.
  [[nodiscard]] double Quantile(double share) const;

 private:
  std::array<int64_t, 2700> counts_{};
  int64_t total_ = 0;
};

// On the monotonic clock.
double Now();
void SleepUntil(double time_s);

}  // namespace landfall::drive
