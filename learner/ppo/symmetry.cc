#include "learner/ppo/symmetry.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace landfall::ppo {
namespace {

void SymmetrizeTensor(const TensorPlace& place, float* values) {
  const int64_t stride = place.shape.back();
  for (int row = 0; row < place.rows.size(); ++row) {
    if (place.rows.partners[row] < row) continue;
    float* own = values + row * stride;
    float* image = values + place.rows.partners[row] * stride;
    for (int column = 0; column < place.columns.size(); ++column) {
      const float sign = place.rows.signs[row] * place.columns.signs[column];
      float& partner = image[place.columns.partners[column]];
      const float mean = (own[column] + sign * partner) / 2;
      partner = sign * mean;
      own[column] = mean;
    }
  }
}

}  // namespace

void Symmetrize(const Layout& layout, std::span<float> flat) {
  for (const TensorPlace& place : layout.tensors) SymmetrizeTensor(place, &flat[place.offset]);
}

bool IsSymmetric(const Layout& layout, std::span<const float> flat) {
  std::vector<float> averaged(flat.begin(), flat.end());
  Symmetrize(layout, averaged);
  return std::ranges::equal(flat, averaged,
                            [](float a, float b) { return std::abs(a - b) < 1e-3; });
}

}  // namespace landfall::ppo
