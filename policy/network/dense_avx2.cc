#include "policy/network/dense.h"
#include "policy/network/dense_kernel.h"

namespace landfall::policy {
namespace {

struct Avx2 {
  using Floats = float __attribute__((vector_size(32)));
  using Ints = int32_t __attribute__((vector_size(32)));
  static constexpr int kRows = 4;
};

}  // namespace

void DenseAvx2(const DenseProblem& problem) { DenseKernelFor<Avx2>::Run(problem); }

}  // namespace landfall::policy
