#include "learner/ppo/cpu/product_kernel.h"

namespace landfall::ppo::cpu {
namespace {

struct Portable {
  using Floats = float __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(16)));
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
};

}  // namespace

void MultiplyPortable(const Product& product) { ProductKernelFor<Portable>::Run(product); }

void Multiply(const Product& product) {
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

}  // namespace landfall::ppo::cpu
