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

// The distribution of a randomizer's values over its range.
struct Spread {
  Distribution distribution = Distribution::kUniform;
  // Whether each element, such as a joint or a body, gets its own draw.
  bool each = false;
  // The centre of a normal distribution; by default, the middle of the range. The ends of the range
  // lie two standard deviations from the centre, and truncate the distribution.
  std::optional<double> nominal;
};

// One randomizer's values for one episode.
class Draw {
 public:
  Draw(Random random, Range range, const Spread& spread)
      : random_(random), range_(range), spread_(spread) {}

  // The value for the next element: a new draw if Spread::each is set, and otherwise the first draw
  // again.
  double Next();

  // The random stream for anything else that the randomizer draws, such as a direction.
  Random& random() { return random_; }

  // The mean of the values drawn so far. Draws the first value if there is none yet.
  double Mean() { return count_ == 0 ? Next() : sum_ / count_; }

 private:
  Random random_;
  Range range_;
  Spread spread_;
  double sum_ = 0;
  int count_ = 0;
};

}  // namespace landfall::task
