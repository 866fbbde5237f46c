#include "learner/ppo/cpu/kernels.h"

#include <gmock/gmock.h>

#include <bit>

#include "common/base/random.h"

namespace landfall::ppo::cpu {
namespace {

std::vector<Kernels> WideKernels() {
  std::vector<Kernels> all = {BestKernels()};
  if (__builtin_cpu_supports("avx2")) all.push_back(Avx2Kernels());
  if (__builtin_cpu_supports("avx512f")) all.push_back(Avx512Kernels());
  return all;
}

std::vector<uint32_t> BitsOf(const std::vector<float>& values) {
  std::vector<uint32_t> bits(values.size());
  std::ranges::transform(values, bits.begin(),
                         [](float value) { return std::bit_cast<uint32_t>(value); });
  return bits;
}

TEST(Kernels, ProductsInBfloat16AreTheSameOnEveryCpuAndNearThoseInFloat32) {
  constexpr int kSize = 48;
  std::vector<float> factors(size_t{kSize} * kSize);
  Random(1).FillNormal(factors);
  const auto square = [&](policy::ProductKernel multiply, const float* left, const float* right,
                          int depth) {
    std::vector<float> out(factors.size());
    multiply({kSize - 1, depth, kSize, left, kSize, 1, right, kSize, out.data(), kSize});
    return out;
  };
  std::vector<float> columns(factors.size());
  std::vector<float> rows(factors.size());
  PortableKernels().stage({.rows = kSize,
                           .width = kSize,
                           .stride = kSize,
                           .values = factors.data(),
                           .paired_columns = columns.data(),
                           .paired_rows = rows.data()});
  const std::vector<float> portable =
      square(PortableKernels().multiply_bfloat16, columns.data(), rows.data(), kSize / 2);
  EXPECT_THAT(portable,
              testing::Pointwise(testing::FloatNear(0.1),
                                 square(policy::Multiply, factors.data(), factors.data(), kSize)));
  for (const Kernels& kernels : WideKernels())
    EXPECT_EQ(square(kernels.multiply_bfloat16, columns.data(), rows.data(), kSize / 2), portable);
}

TEST(Kernels, StagesAreTheSameBitForBitAtEveryWidth) {
  constexpr int kSize = 32;
  constexpr size_t kArea = size_t{kSize} * kSize;
  for (int seed = 0; seed < 20; ++seed) {
    std::vector<std::vector<uint32_t>> results;
    for (const Kernels& kernels : WideKernels()) {
      std::vector<float> memory(6 * kArea);
      Random(seed).FillNormal(memory);
      kernels.stage({kSize, kSize, kSize, memory.data(), static_cast<policy::Activation>(seed % 5),
                     seed % 2 == 0 ? nullptr : &memory[kArea], seed % 4 < 2, &memory[2 * kArea],
                     &memory[3 * kArea], &memory[4 * kArea], &memory[5 * kArea]});
      results.push_back(BitsOf(memory));
      EXPECT_TRUE(results.back() == results.front()) << seed;
    }
  }
}

}  // namespace
}  // namespace landfall::ppo::cpu
