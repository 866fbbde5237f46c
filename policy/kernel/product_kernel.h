// Compiled once for each instruction set, under the rule that vectors.h states.
#pragma once

#include "policy/kernel/product.h"
#include "policy/kernel/vectors.h"

namespace landfall::policy {

template <typename Isa>
struct FloatArithmetic {
  static Isa::Floats MultiplyAdd(const float* left, Isa::Floats right, Isa::Floats sum) {
    return sum + *left * right;
  }
};

// `Isa` also has kRows and kVectors: the tile of sums that fits its registers.
template <typename Isa, typename Arithmetic = FloatArithmetic<Isa>>
class ProductKernelFor : VectorsOf<Isa> {
 public:
  static void Run(const MatrixProduct& product) {
    ptrdiff_t column = 0;
    // A single row, as on a robot, needs more columns at once to keep the multipliers busy.
    for (; product.rows == 1 && column + 4 * kLanes <= product.width; column += 4 * kLanes) {
      Tile<1, 4>(product, 0, column);
      Finish(product, column, column + 4 * kLanes);
    }
    for (; column + Isa::kVectors * kLanes <= product.width; column += Isa::kVectors * kLanes)
      Strip<Isa::kVectors>(product, column);
    for (; column < product.width; column += kLanes) Strip<1>(product, column);
  }

 private:
  using Floats = Isa::Floats;
  using Vectors = VectorsOf<Isa>;
  using Vectors::kLanes;
  using Vectors::Load;
  using Vectors::Store;

  // These columns of `right` stay in the L1 cache while all rows pass.
  template <int kVectors>
  static void Strip(const MatrixProduct& product, ptrdiff_t column) {
    ptrdiff_t row = WholeTiles<kVectors>(product, column);
    for (; row + 2 <= product.rows; row += 2) Tile<2, kVectors>(product, row, column);
    if (row < product.rows) Tile<1, kVectors>(product, row, column);
    Finish(product, column, column + kVectors * kLanes);
  }

  // Returns the number of rows that it has done. Its copy of the product stays in registers.
  template <int kVectors>
  [[gnu::flatten, gnu::noinline]] static ptrdiff_t WholeTiles(const MatrixProduct& product,
                                                              ptrdiff_t column) {
    const MatrixProduct own = product;
    ptrdiff_t row = 0;
    for (; row + Isa::kRows <= own.rows; row += Isa::kRows)
      Tile<Isa::kRows, kVectors>(own, row, column);
    return row;
  }

  template <int kRows, int kVectors>
  static void Tile(const MatrixProduct& product, ptrdiff_t row, ptrdiff_t column) {
    Floats sums[kRows * kVectors] = {};  // NOLINT(modernize-avoid-c-arrays): no library code here.
    if (product.start != nullptr) {
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i)
        sums[i] = Load(product.start + column + i % kVectors * kLanes);
    }
    const float* left = product.left + row * product.left_row_step;
    const float* right = product.right + column;
    for (int k = 0; k < product.depth; ++k) {
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i) {
        sums[i] = Arithmetic::MultiplyAdd(left + i / kVectors * product.left_row_step,
                                          Load(right + i % kVectors * kLanes), sums[i]);
      }
      left += product.left_depth_step;
      right += product.right_stride;
    }
    // Local copies, because the compiler must otherwise assume that each store may change the
    // fields.
    const ptrdiff_t out_stride = product.out_stride;
    const ptrdiff_t addend_stride = product.addend_stride;
    const float* addend = product.addend;
    float* out = product.out;
    if (addend != nullptr) {
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i)
        sums[i] +=
            Load(addend + (row + i / kVectors) * addend_stride + column + i % kVectors * kLanes);
    }
    out += row * out_stride + column;
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i)
      Store(sums[i], out + i / kVectors * out_stride + i % kVectors * kLanes);
  }

  // Applies the activation to the columns from `first` up to `end`.
  static void Finish(const MatrixProduct& product, ptrdiff_t first, ptrdiff_t end) {
    if (product.activation == Activation::kNone) return;
    Vectors::WithActivation(product.activation, [&product, first, end](auto function, auto) {
      const MatrixProduct own = product;
      for (ptrdiff_t row = 0; row < own.rows; ++row) {
        for (ptrdiff_t column = first; column < end; column += kLanes) {
          float* at = own.out + row * own.out_stride + column;
          Store(function(Load(at)), at);
        }
      }
    });
  }
};

}  // namespace landfall::policy
