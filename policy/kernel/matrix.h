#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/kernel/product.h"

namespace landfall::policy {

// A matrix of floats whose rows are padded to whole cache lines. It starts as zeros.
class Matrix {
 public:
  // An odd number of lines to a row, so that a column does not crowd into a few of a cache's sets.
  Matrix(int rows, int columns)
      : rows_(rows),
        columns_(columns),
        stride_(width() | kLine),
        lines_(static_cast<size_t>(rows * stride_ / kLine)) {}

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  // The columns including their padding, which a MatrixProduct also computes.
  [[nodiscard]] int width() const { return (columns_ + kLine - 1) / kLine * kLine; }
  [[nodiscard]] ptrdiff_t stride() const { return stride_; }

  float* Row(ptrdiff_t row) { return reinterpret_cast<float*>(lines_.data()) + row * stride_; }
  [[nodiscard]] const float* Row(ptrdiff_t row) const {
    return reinterpret_cast<const float*>(lines_.data()) + row * stride_;
  }
  std::span<float> All() { return {Row(0), lines_.size() * kLine}; }

 private:
  struct alignas(kLine * sizeof(float)) Line {
    std::array<float, kLine> values;
  };

  int rows_;
  int columns_;
  ptrdiff_t stride_;
  std::vector<Line> lines_;
};

}  // namespace landfall::policy
