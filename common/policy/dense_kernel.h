// The dense layer, written once over the compiler's vector types and compiled once for each
// instruction set. It calls no library function: the linker would keep one copy of an inline
// function, perhaps the one with instructions that this CPU lacks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/policy/dense.h"

namespace landfall::policy {

// `Isa` has the vector types Floats and Ints, and kRows: how many rows' sums fit its registers.
template <typename Isa>
class DenseKernelFor {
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

  static void RunElu(float* values, size_t count) {
    for (; count >= kLanes; count -= kLanes, values += kLanes) {
      const Floats result = Elu(Load(values));
      __builtin_memcpy(values, &result, sizeof(result));
    }
    for (size_t i = 0; i < count; ++i) values[i] = Elu(Floats{} + values[i])[0];
  }

 private:
  using Floats = Isa::Floats;
  using Ints = Isa::Ints;
  static constexpr ptrdiff_t kLanes = sizeof(Floats) / sizeof(float);
  static constexpr ptrdiff_t kVectors = kPanelWidth / kLanes;

  static Floats Load(const float* values) {
    Floats vector;
    __builtin_memcpy(&vector, values, sizeof(vector));
    return vector;
  }

  // x above 0 and exp(x) - 1 below, within 3e-7. With x = n ln 2 + r, exp(x) is 2^n exp(r).
  static Floats Elu(Floats x) {
    constexpr float kLn2 = 0.693147180559945F;
    const Floats zero = {};
    // Also maps NaN to a number, which the conversion needs; the last line passes NaN on.
    Floats negative = x < 0 ? x : zero;
    negative = negative > -20 ? negative : zero - 20;
    const Ints n = __builtin_convertvector(negative * (1 / kLn2) - 0.5F, Ints);
    const Floats r = negative - __builtin_convertvector(n, Floats) * kLn2;
    Floats series = r * (1.0F / 720) + 1.0F / 120;
    series = series * r + 1.0F / 24;
    series = series * r + 1.0F / 6;
    series = series * r + 0.5F;
    series = (series * r + 1) * r;
    const auto power = __builtin_bit_cast(Floats, (n + 127) << 23);
    return x < 0 ? power * series + (power - 1) : x;
  }

  template <int kRows>
  static void Tile(const DenseProblem& problem, ptrdiff_t first_row, ptrdiff_t panel) {
    Floats sums[kRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): see the top of the file.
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
      __builtin_memcpy(out + i % kVectors * kLanes, &result, sizeof(result));
    }
  }
};

}  // namespace landfall::policy
