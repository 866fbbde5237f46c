// The vector loops of the update that policy/kernel does not have. Those for AVX2 and AVX-512 agree
// bit for bit.
//
// bfloat16 values are kept two to a 32-bit word, typed as a float. The two are neighbours along the
// depth of a product, with the earlier one in the low half.
#pragma once

#include <cstddef>
#include <cstdint>

#include "policy/kernel/product.h"

namespace landfall::ppo::cpu {

// What lies between two products: an activation or its slope, and the copies of the result that the
// next products read. All matrices have rows `stride` words apart.
struct Stage {
  // An even number, and a multiple of kLine.
  int rows = 0;
  int width = 0;
  ptrdiff_t stride = 0;
  // The product's result. A forward pass replaces it with what `slope_at` will need.
  float* values = nullptr;
  policy::Activation activation = policy::Activation::kNone;
  // If set, this is a backward pass, and this is what the forward pass left in its `values`.
  const float* slope_at = nullptr;
  // Whether the halves of a row are the sums and the differences of mirror partners, as packing.h
  // describes. The activation is then applied to the partners themselves.
  bool is_mirrored = false;

  // Each of these is null, or receives the result. `floats` may be `values`. Without it, the
  // activation need only be as exact as bfloat16.
  float* floats = nullptr;
  // In bfloat16, with neighbouring columns in a word.
  float* paired_columns = nullptr;
  // In bfloat16, with neighbouring rows in a word.
  float* paired_rows = nullptr;
  // One row, to which the result's rows are added.
  float* column_sums = nullptr;
};

// words = trunc(values * scale), or with `adds`, words += that. `size` is a multiple of kLine.
struct Rounding {
  const float* values;
  ptrdiff_t size;
  float scale;
  uint32_t* words;
  bool adds;
};

struct Kernels {
  // `left` and `right` are in bfloat16, and `depth` counts their words.
  policy::ProductKernel multiply_bfloat16;
  void (*stage)(const Stage&);
  // Returns the largest magnitude among the values, or NaN.
  float (*round)(const Rounding&);
};

const Kernels& BestKernels();

Kernels PortableKernels();
#ifdef __x86_64__
Kernels Avx2Kernels();
Kernels Avx512Kernels();
// With the CPU's own instruction, which the other kernels emulate.
void MultiplyAvx512Bfloat16(const policy::MatrixProduct& product);
#endif

}  // namespace landfall::ppo::cpu
