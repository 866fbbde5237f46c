#include "common/task/draw.h"

#include <algorithm>
#include <cmath>

namespace landfall::task {
namespace {

double Sample(Distribution distribution, Range range, Random& random) {
  if (distribution == Distribution::kUniform) return random.Uniform(range.low, range.high);
  if (distribution == Distribution::kLogUniform) {
    return std::min(range.high, range.low * std::pow(range.high / range.low, random.Uniform()));
  }
  double deviations = random.Normal();
  while (std::abs(deviations) > 2) deviations = random.Normal();
  return std::lerp(range.low, range.high, 0.5 + deviations / 4);
}

}  // namespace

double Draw::Next() {
  if (count_ > 0 && !each_) return sum_;
  const double value = Sample(distribution_, range_, random_);
  sum_ += value;
  ++count_;
  return value;
}

}  // namespace landfall::task
