#include "learner/ppo/cpu/kernels.h"

#include "learner/ppo/cpu/kernels_for.h"
#include "learner/ppo/executor.h"

namespace landfall::ppo {

bool CpuHasBfloat16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

namespace cpu {
namespace {

struct Portable {
  using Floats = float __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(16)));
  using Words = uint32_t __attribute__((vector_size(16)));
  using Halves = uint16_t __attribute__((vector_size(8)));
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
};

Kernels ChooseKernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    Kernels kernels = Avx512Kernels();
    if (CpuHasBfloat16()) kernels.multiply_bfloat16 = MultiplyAvx512Bfloat16;
    return kernels;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Avx2Kernels();
#endif
  return PortableKernels();
}

}  // namespace

Kernels PortableKernels() { return KernelsFor<Portable>::All(); }

const Kernels& BestKernels() {
  static const Kernels kBest = ChooseKernels();
  return kBest;
}

}  // namespace cpu
}  // namespace landfall::ppo
