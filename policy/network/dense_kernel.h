// The dense layer, compiled once for each instruction set under the rule of vectors.h.
#pragma once

#include "policy/network/dense.h"
#include "policy/network/vectors.h"

namespace landfall::policy {

// `Isa` also has kRows: how many rows' sums fit its registers.
template <typename Isa>
class DenseKernelFor : VectorsOf<Isa> {
 public:
  static void Run(const DenseProblem& problem) {
    for (int panel = 0; panel < problem.panels; ++panel) {
      int row = 0;
      for (; row + Isa::kRows <= problem.rows; row += Isa::kRows) {
        Tile<Isa::kRows>(problem, row, panel);
      }
      for (; row < problem.rows; ++row) Tile<1>(problem, row, panel);
    }
  }

 private:
  using Floats = Isa::Floats;
  using VectorsOf<Isa>::kLanes;
  using VectorsOf<Isa>::Load;
  using VectorsOf<Isa>::Store;
  using VectorsOf<Isa>::Elu;
  static constexpr ptrdiff_t kVectors = kPanelWidth / kLanes;

  template <int kRows>
  static void Tile(const DenseProblem& problem, ptrdiff_t first_row, ptrdiff_t panel) {
    Floats sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): no library code here.
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] =
          Load(problem.bias + panel * kPanelWidth + i % kVectors * kLanes);
    }
    const float* weights = problem.weights + panel * problem.inputs * kPanelWidth;
    const float* in = problem.in + first_row * problem.in_stride;
    for (int input = 0; input < problem.inputs; ++input, weights += kPanelWidth) {
#pragma GCC unroll 16
      for (int i = 0; i < kRows * kVectors; ++i) {
        sums[i / kVectors][i % kVectors] +=
            in[i / kVectors * problem.in_stride + input] * Load(weights + i % kVectors * kLanes);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      const Floats sum = sums[i / kVectors][i % kVectors];
      const Floats result = problem.activate ? Elu(sum) : sum;
      float* out =
          problem.out + ((first_row + i / kVectors) * problem.panels + panel) * kPanelWidth;
      Store(result, out + i % kVectors * kLanes);
    }
  }
};

}  // namespace landfall::policy
