#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/base/random.h"
#include "common/task/parameters.h"

namespace landfall::task {

enum class Distribution : uint8_t { kUniform, kLogUniform, kNormal };
inline constexpr std::array<std::string_view, 3> kDistributionNames = {"uniform", "log_uniform",
                                                                       "normal"};

// One randomizer's values for one episode.
class Draw {
 public:
  // A normal distribution is centred in `range` and cut off at its ends, two deviations out.
  Draw(Random random, Range range, Distribution distribution, bool each)
      : random_(random), range_(range), distribution_(distribution), each_(each) {}

  // The value for the next element: a new one if each has its own, and else the first again.
  double Next();

  // For what else the randomizer leaves to chance, such as a direction.
  Random& random() { return random_; }

  // Of the values so far; the first, if there has been none.
  double Mean() { return count_ == 0 ? Next() : sum_ / count_; }

 private:
  Random random_;
  Range range_;
  Distribution distribution_;
  bool each_;
  double sum_ = 0;
  int count_ = 0;
};

}  // namespace landfall::task
