#pragma once

#include <array>
#include <cstddef>

namespace landfall::drivers {

// One joint's velocity from its positions, for a robot that reports none that can be trusted.
class Difference {
 public:
  // Returns the mean velocity over about the last 40 ms. A shorter time would turn one count of a
  // 12-bit encoder into more than 0.04 rad/s.
  float Add(double time_s, float position) {
    if (count_ == 0 || time_s - samples_[(count_ - 1) % kKept].time_s >= kSpacingS)
      samples_[count_++ % kKept] = {time_s, position};
    size_t first = count_ - 1;
    while (first > 0 && count_ - first < kKept &&
           time_s - samples_[first % kKept].time_s < kWindowS)
      --first;
    const Sample& old = samples_[first % kKept];
    const double elapsed_s = time_s - old.time_s;
    return elapsed_s >= kSpacingS ? static_cast<float>((position - old.position) / elapsed_s) : 0;
  }

 private:
  static constexpr double kWindowS = 0.035;
  static constexpr double kSpacingS = 0.005;
  static constexpr size_t kKept = 16;

  struct Sample {
    double time_s;
    float position;
  };

  std::array<Sample, kKept> samples_{};
  size_t count_ = 0;
};

}  // namespace landfall::drivers
