#include "task/draw.h"

#include <algorithm>
#include <cmath>

namespace landfall::task {
namespace {

double Sample(const Spread& spread, Range range, Random& random) {
  if (spread.distribution == Distribution::kUniform) return random.Uniform(range.low, range.high);
  if (spread.distribution == Distribution::kLogUniform) {
    return std::min(range.high, range.low * std::pow(range.high / range.low, random.Uniform()));
  }
  double deviations = random.Normal();
  while (std::abs(deviations) > 2) deviations = random.Normal();
  const double centre =
      std::clamp(spread.nominal.value_or((range.low + range.high) / 2), range.low, range.high);
  return std::lerp(centre, deviations < 0 ? range.low : range.high, std::abs(deviations) / 2);
}

}  // namespace

double Draw::Next() {
  if (count_ > 0 && !spread_.each) return sum_;
  const double value = Sample(spread_, range_, random_);
  sum_ += value;
  ++count_;
  return value;
}

}  // namespace landfall::task
