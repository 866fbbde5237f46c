#include "learner/ppo/cpu/kernels_for.h"

namespace landfall::ppo::cpu {
namespace {

struct Avx2 {
  using Floats = float __attribute__((vector_size(32)));
  using Ints = int32_t __attribute__((vector_size(32)));
  using Words = uint32_t __attribute__((vector_size(32)));
  using Halves = uint16_t __attribute__((vector_size(16)));
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
};

}  // namespace

Kernels Avx2Kernels() { return KernelsFor<Avx2>::All(); }

}  // namespace landfall::ppo::cpu
