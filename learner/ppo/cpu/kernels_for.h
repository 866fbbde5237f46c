// Compiled once for each instruction set, under the rule that policy/kernel/vectors.h states.
#pragma once

#include "learner/ppo/cpu/kernels.h"
#include "policy/kernel/product_kernel.h"

namespace landfall::ppo::cpu {

// Beyond what ProductKernelFor needs, `Isa` has the vector types Words and Halves, of as many
// uint32_t and uint16_t as Floats has floats.
template <typename Isa>
class KernelsFor : policy::VectorsOf<Isa> {
 public:
  static Kernels All() { return {policy::ProductKernelFor<Isa, KernelsFor>::Run, RunStage, Round}; }

  // What VDPBF16PS does: it adds the product of the high halves, and then that of the low ones.
  static Isa::Floats MultiplyAdd(const float* left, Isa::Floats right, Isa::Floats sum) {
    uint32_t word = 0;
    __builtin_memcpy(&word, left, sizeof(word));
    const Words lefts = Words{} + word;
    const auto rights = __builtin_bit_cast(Words, right);
    sum += AsFloats(lefts & kHighHalf) * AsFloats(rights & kHighHalf);
    return sum + AsFloats(lefts << 16) * AsFloats(rights << 16);
  }

 private:
  using Floats = Isa::Floats;
  using Words = Isa::Words;
  using Vectors = policy::VectorsOf<Isa>;
  using Vectors::kLanes;
  using Vectors::Load;
  using Vectors::Store;

  static constexpr uint32_t kHighHalf = 0xFFFF0000;

  static Floats AsFloats(Words words) { return __builtin_bit_cast(Floats, words); }

  // The high half of each word is the nearest bfloat16.
  static Words Rounded(Floats values) { return __builtin_bit_cast(Words, values) + 0x8000; }

  // Writes the results for two rows.
  [[gnu::always_inline]] static void Put(const Stage& stage, ptrdiff_t row, ptrdiff_t column,
                                         Floats upper, Floats lower) {
    const ptrdiff_t at = row * stage.stride;
    if (stage.floats != nullptr) {
      Store(upper, stage.floats + at + column);
      Store(lower, stage.floats + at + stage.stride + column);
    }
    const Words first = Rounded(upper) >> 16;
    const Words second = Rounded(lower);
    if (stage.paired_columns != nullptr) {
      const auto put = [](Words words, float* to) {
        const auto halves = __builtin_convertvector(words, typename Isa::Halves);
        __builtin_memcpy(to, &halves, sizeof(halves));
      };
      put(first, stage.paired_columns + at + column / 2);
      put(second >> 16, stage.paired_columns + at + stage.stride + column / 2);
    }
    if (stage.paired_rows != nullptr)
      Store(AsFloats(first | (second & kHighHalf)), stage.paired_rows + at / 2 + column);
    if (stage.column_sums != nullptr)
      Store(Load(stage.column_sums + column) + (upper + lower), stage.column_sums + column);
  }

  // `apply(sums, at)` gives a unit's results, from its sums at that index of the matrices.
  template <typename Apply>
  [[gnu::flatten]] static void Sweep(const Stage stage, const Apply apply) {
    const ptrdiff_t half = stage.width / 2;
    for (ptrdiff_t row = 0; row < stage.rows; row += 2) {
      const ptrdiff_t upper = row * stage.stride;
      const ptrdiff_t lower = upper + stage.stride;
      for (ptrdiff_t column = 0; !stage.is_mirrored && column < stage.width; column += kLanes) {
        Put(stage, row, column, apply(Load(stage.values + upper + column), upper + column),
            apply(Load(stage.values + lower + column), lower + column));
      }
      for (ptrdiff_t column = 0; stage.is_mirrored && column < half; column += kLanes) {
        struct Parts {
          Floats sum;
          Floats difference;
        };
        const auto parts_at = [&](ptrdiff_t at) {
          const Floats even = Load(stage.values + at);
          const Floats odd = Load(stage.values + at + half);
          const Floats a = apply(even + odd, at);
          const Floats b = apply(even - odd, at + half);
          return Parts{a + b, a - b};
        };
        const Parts above = parts_at(upper + column);
        const Parts below = parts_at(lower + column);
        Put(stage, row, column, above.sum, below.sum);
        Put(stage, row, column + half, above.difference, below.difference);
      }
    }
  }

  // ELU within 1e-4, in half the time. With x = (n + r) ln 2, exp(x) is 2^n 2^r.
  static Floats RoughElu(Floats x) {
    // Adding this rounds to a whole number, which the low bits then hold.
    constexpr float kRounder = 0x1.8p23F;
    const Floats octaves = (x > -20 ? x : Floats{} - 20) * 1.44269504F;
    const Floats rounded = octaves + kRounder;
    const Floats r = octaves - (rounded - kRounder);
    const Floats power = AsFloats((__builtin_bit_cast(Words, rounded) + 127) << 23);
    const Floats series = (r * 0.0550088F + 0.2422110F) * r + 0.6932829F;
    return x < 0 ? power * r * series + (power - 1) : x;
  }

  static void RunStage(const Stage& stage) {
    if (stage.activation == policy::Activation::kElu && stage.slope_at == nullptr &&
        stage.floats == nullptr) {
      Sweep(stage, [kept = stage.values](Floats sums, ptrdiff_t at) {
        const Floats output = RoughElu(sums);
        Store(output, kept + at);
        return output;
      });
      return;
    }
    Vectors::WithActivation(stage.activation, [&stage](auto function, auto times_slope) {
      if (stage.slope_at != nullptr) {
        Sweep(stage, [times_slope, kept = stage.slope_at](Floats sums, ptrdiff_t at) {
          return times_slope(sums, Load(kept + at));
        });
        return;
      }
      const bool keeps_input = stage.activation == policy::Activation::kSilu;
      Sweep(stage, [function, keeps_input, kept = stage.values](Floats sums, ptrdiff_t at) {
        const Floats output = function(sums);
        Store(keeps_input ? sums : output, kept + at);
        return output;
      });
    });
  }

  static float Round(const Rounding& rounding) {
    const auto [values, size, scale, words, adds] = rounding;
    // Without their signs, floats have the order of their bits, with NaN above infinity.
    Words largest = {};
    for (ptrdiff_t i = 0; i < size; i += kLanes) {
      const Floats value = Load(values + i);
      const Words magnitude = __builtin_bit_cast(Words, value) & 0x7FFFFFFF;
      largest = magnitude > largest ? magnitude : largest;
      Words sum = {};
      if (adds) __builtin_memcpy(&sum, words + i, sizeof(sum));
      sum += __builtin_bit_cast(Words, __builtin_convertvector(value * scale, typename Isa::Ints));
      __builtin_memcpy(words + i, &sum, sizeof(sum));
    }
    uint32_t bits = 0;
    for (ptrdiff_t i = 0; i < kLanes; ++i) bits = largest[i] > bits ? largest[i] : bits;
    return __builtin_bit_cast(float, bits);
  }
};

}  // namespace landfall::ppo::cpu
