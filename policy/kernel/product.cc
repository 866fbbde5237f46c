#include "policy/kernel/product_kernel.h"

namespace landfall::policy {
namespace {

struct Portable {
  using Floats = float __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(16)));
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
};

}  // namespace

void MultiplyPortable(const MatrixProduct& product) { ProductKernelFor<Portable>::Run(product); }

void Multiply(const MatrixProduct& product) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    MultiplyAvx512(product);
    return;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    MultiplyAvx2(product);
    return;
  }
#endif
  MultiplyPortable(product);
}

}  // namespace landfall::policy
