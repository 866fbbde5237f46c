#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/random.h"
#include "task/parameters.h"

namespace landfall::task {

enum class Distribution : uint8_t { kUniform, kLogUniform, kNormal };
inline constexpr std::array<std::string_view, 3> kDistributionNames = {"uniform", "log_uniform",
                                                                       "normal"};

// How a randomizer's values are spread over a range.
struct Spread {
  Distribution distribution = Distribution::kUniform;
  // Whether each element has a value of its own.
  bool each = false;
  // A normal distribution is centred on this, or else in the range, whose ends cut it off two
  // deviations out.
  std::optional<double> nominal;
};

// One randomizer's values for one episode.
class Draw {
 public:
  Draw(Random random, Range range, const Spread& spread)
      : random_(random), range_(range), spread_(spread) {}

  // The value for the next element: a new one if each has its own, and else the first again.
  double Next();

  // For what else the randomizer leaves to chance, such as a direction.
  Random& random() { return random_; }

  // Of the values so far; the first, if there has been none.
  double Mean() { return count_ == 0 ? Next() : sum_ / count_; }

 private:
  Random random_;
  Range range_;
  Spread spread_;
  double sum_ = 0;
  int count_ = 0;
};

}  // namespace landfall::task
