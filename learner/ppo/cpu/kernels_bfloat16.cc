#include <immintrin.h>

#include "learner/ppo/cpu/kernels.h"
#include "policy/kernel/product_kernel.h"

namespace landfall::ppo::cpu {
namespace {

struct Avx512Bfloat16 {
  using Floats = float __attribute__((vector_size(64)));
  using Ints = int32_t __attribute__((vector_size(64)));
  static constexpr int kRows = 8;
  static constexpr int kVectors = 2;

  static Floats MultiplyAdd(const float* left, Floats right, Floats sum) {
    int32_t word = 0;
    __builtin_memcpy(&word, left, sizeof(word));
    return _mm512_dpbf16_ps(sum, __builtin_bit_cast(__m512bh, right),
                            __builtin_bit_cast(__m512bh, Ints{} + word));
  }
};

}  // namespace

void MultiplyAvx512Bfloat16(const policy::MatrixProduct& product) {
  policy::ProductKernelFor<Avx512Bfloat16, Avx512Bfloat16>::Run(product);
}

}  // namespace landfall::ppo::cpu
