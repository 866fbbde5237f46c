#pragma once

#include <algorithm>
#include <vector>

namespace landfall {

// The upper of the two middle values, or 0 if there are none.
template <typename Number>
Number MedianOf(std::vector<Number> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace landfall
