// Vector helpers for kernels that are written with the compiler's vector types and compiled once
// for each instruction set. Such kernels must call no library function: the linker would keep one
// copy of an inline function, perhaps the one with instructions that this CPU lacks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "policy/kernel/activation.h"

namespace landfall::policy {

// `Isa` is local to its source file, and has the vector types Floats and Ints.
template <typename Isa>
struct VectorsOf {
  using Floats = Isa::Floats;
  using Ints = Isa::Ints;
  static constexpr ptrdiff_t kLanes = sizeof(Floats) / sizeof(float);

  static Floats Load(const float* values) {
    Floats vector;
    __builtin_memcpy(&vector, values, sizeof(vector));
    return vector;
  }

  static void Store(Floats vector, float* values) {
    __builtin_memcpy(values, &vector, sizeof(vector));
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

  // With m = exp(-2 |x|) - 1, tanh |x| is -m / (2 + m).
  static Floats Tanh(Floats x) {
    const Floats m = Elu(x < 0 ? 2 * x : -2 * x);
    return (x < 0 ? m : -m) / (2 + m);
  }

  static Floats Sigmoid(Floats x) { return 0.5F + 0.5F * Tanh(0.5F * x); }

  // Calls body(function, times_slope). times_slope(gradient, at) multiplies by the function's
  // derivative, where `at` is the function's output, or its input for SiLU.
  template <typename Body>
  static void WithActivation(Activation activation, const Body& body) {
    switch (activation) {
      case Activation::kNone:
        return body([](Floats x) { return x; }, [](Floats gradient, Floats) { return gradient; });
      case Activation::kElu:
        return body(
            [](Floats x) { return Elu(x); },
            [](Floats gradient, Floats y) { return y < 0 ? gradient * (y + 1) : gradient; });
      case Activation::kRelu:
        return body([](Floats x) { return x < 0 ? Floats{} : x; },
                    [](Floats gradient, Floats y) { return y > 0 ? gradient : Floats{}; });
      case Activation::kSilu:
        return body([](Floats x) { return x * Sigmoid(x); },
                    [](Floats gradient, Floats x) {
                      const Floats gate = Sigmoid(x);
                      return gradient * gate * (1 + x * (1 - gate));
                    });
      case Activation::kTanh:
        return body([](Floats x) { return Tanh(x); },
                    [](Floats gradient, Floats y) { return gradient * (1 - y * y); });
    }
  }
};

}  // namespace landfall::policy
