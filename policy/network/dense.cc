#include "policy/network/dense.h"

#include "policy/network/dense_kernel.h"

namespace landfall::policy {
namespace {

struct Portable {
  using Floats = float __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(16)));
  static constexpr int kRows = 2;
};

}  // namespace

void DensePortable(const DenseProblem& problem) { DenseKernelFor<Portable>::Run(problem); }

DenseKernel FastestDenseKernel() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return DenseAvx2;
#endif
  return DensePortable;
}

}  // namespace landfall::policy
