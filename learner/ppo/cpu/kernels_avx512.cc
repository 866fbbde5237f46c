#include "learner/ppo/cpu/kernels_for.h"

namespace landfall::ppo::cpu {
namespace {

struct Avx512 {
  using Floats = float __attribute__((vector_size(64)));
  using Ints = int32_t __attribute__((vector_size(64)));
  using Words = uint32_t __attribute__((vector_size(64)));
  using Halves = uint16_t __attribute__((vector_size(32)));
  static constexpr int kRows = 8;
  static constexpr int kVectors = 2;
};

}  // namespace

Kernels Avx512Kernels() { return KernelsFor<Avx512>::All(); }

}  // namespace landfall::ppo::cpu
