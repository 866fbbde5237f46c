#include "policy/kernel/product_kernel.h"

namespace landfall::policy {
namespace {

struct Avx2 {
  using Floats = float __attribute__((vector_size(32)));
  using Ints = int32_t __attribute__((vector_size(32)));
  static constexpr int kRows = 6;
  static constexpr int kVectors = 2;
};

}  // namespace

void MultiplyAvx2(const MatrixProduct& product) { ProductKernelFor<Avx2>::Run(product); }

}  // namespace landfall::policy
