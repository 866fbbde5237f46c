// The one matrix kernel. It serves inference on workers and robots, and the learner's forward and
// backward passes on a CPU.
#pragma once

#include <cstddef>

#include "policy/kernel/activation.h"

namespace landfall::policy {

// The floats in a cache line. The width of a product is a multiple of this.
inline constexpr int kLine = 16;

// out = activation(start + left * right + addend), summed in that order. A row's result does not
// depend on the other rows or their number.
struct MatrixProduct {
  int rows = 0;
  int depth = 0;
  int width = 0;
  // [rows, depth]. Swapping its two steps reads the transpose of a matrix.
  const float* left = nullptr;
  ptrdiff_t left_row_step = 0;
  ptrdiff_t left_depth_step = 0;
  // [depth, width]
  const float* right = nullptr;
  ptrdiff_t right_stride = 0;
  // [rows, width]
  float* out = nullptr;
  ptrdiff_t out_stride = 0;
  // Null, or one row of `width` values.
  const float* start = nullptr;
  // Null, or [rows, width]. A stride of 0 repeats one row, and `out` itself accumulates.
  const float* addend = nullptr;
  ptrdiff_t addend_stride = 0;
  Activation activation = Activation::kNone;
};

using ProductKernel = void (*)(const MatrixProduct&);

// Uses the widest vectors that the CPU has.
void Multiply(const MatrixProduct& product);

void MultiplyPortable(const MatrixProduct& product);
#ifdef __x86_64__
// Each element is summed in the same order by both, so they agree bit for bit.
void MultiplyAvx2(const MatrixProduct& product);
void MultiplyAvx512(const MatrixProduct& product);
#endif

}  // namespace landfall::policy
