#include "policy/kernel/product_kernel.h"

namespace landfall::policy {
namespace {

struct Avx512 {
  using Floats = float __attribute__((vector_size(64)));
  using Ints = int32_t __attribute__((vector_size(64)));
  static constexpr int kRows = 8;
  static constexpr int kVectors = 2;
};

}  // namespace

void MultiplyAvx512(const MatrixProduct& product) { ProductKernelFor<Avx512>::Run(product); }

}  // namespace landfall::policy
