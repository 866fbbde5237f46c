// Compiled once for each instruction set, under the rule of policy/network/vectors.h.
#pragma once

#include "learner/ppo/cpu/product.h"
#include "policy/network/vectors.h"

namespace landfall::ppo::cpu {

// `Isa` also has kRows and kVectors: the tile of sums that fits its registers.
template <typename Isa>
class ProductKernelFor : policy::VectorsOf<Isa> {
 public:
  static void Run(const Product& product) {
    ptrdiff_t column = 0;
    for (; column + Isa::kVectors * kLanes <= product.width; column += Isa::kVectors * kLanes)
      Strip<Isa::kVectors>(product, column);
    for (; column < product.width; column += kLanes) Strip<1>(product, column);
  }

 private:
  using Floats = Isa::Floats;
  using Finish = Product::Finish;
  using policy::VectorsOf<Isa>::kLanes;
  using policy::VectorsOf<Isa>::Load;
  using policy::VectorsOf<Isa>::Store;
  using policy::VectorsOf<Isa>::Elu;

  // These columns of `right` stay in the first cache while all rows pass.
  template <int kVectors>
  static void Strip(const Product& product, ptrdiff_t column) {
    ptrdiff_t row = 0;
    for (; row + Isa::kRows <= product.rows; row += Isa::kRows)
      Tile<Isa::kRows, kVectors>(product, row, column);
    for (; row + 2 <= product.rows; row += 2) Tile<2, kVectors>(product, row, column);
    if (row < product.rows) Tile<1, kVectors>(product, row, column);
  }

  template <int kRows, int kVectors>
  static void Tile(const Product& product, ptrdiff_t row, ptrdiff_t column) {
    Floats sums[kRows * kVectors] = {};  // NOLINT(modernize-avoid-c-arrays): no library code here.
    const float* left = product.left + row * product.left_row_step;
    const float* right = product.right + column;
    for (int k = 0; k < product.depth; ++k) {
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i)
        sums[i] += left[i / kVectors * product.left_row_step] * Load(right + i % kVectors * kLanes);
      left += product.left_depth_step;
      right += product.right_stride;
    }
    // Copied, because a store could otherwise change them for all that the compiler knows.
    const Finish finish = product.finish;
    const ptrdiff_t stride = product.out_stride;
    const float* extra = product.extra;
    float* out = product.out;
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) {
      const ptrdiff_t across = column + i % kVectors * kLanes;
      const ptrdiff_t at = (row + i / kVectors) * stride + across;
      if (finish == Finish::kAddToOut) {
        Store(sums[i] + Load(out + at), out + at);
      } else if (finish == Finish::kTimesEluSlope) {
        const Floats result = Load(extra + at);
        Store(result < 0 ? sums[i] * (result + 1) : sums[i], out + at);
      } else {
        const Floats sum = sums[i] + Load(extra + across);
        Store(finish == Finish::kAddBias ? sum : Elu(sum), out + at);
      }
    }
  }
};

}  // namespace landfall::ppo::cpu
