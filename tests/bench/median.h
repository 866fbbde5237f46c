#pragma once

#include <algorithm>
#include <vector>

namespace landfall {

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace landfall
