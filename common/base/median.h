#pragma once

#include <algorithm>
#include <vector>

namespace landfall {

// The median. For an even count it is the upper of the two middle values, and for no values 0.
template <typename Number>
Number MedianOf(std::vector<Number> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace landfall
