#include "policy/kernel/product.h"

#include <gmock/gmock.h>

#include <cmath>

#include "common/base/random.h"

namespace landfall::policy {
namespace {

float Expected(const MatrixProduct& product, ptrdiff_t row, ptrdiff_t column) {
  float sum = 0;
  for (int k = 0; k < product.depth; ++k) {
    sum += product.left[row * product.left_row_step + k * product.left_depth_step] *
           product.right[k * product.right_stride + column];
  }
  if (product.start != nullptr) sum += product.start[column];
  if (product.addend != nullptr) sum += product.addend[row * product.addend_stride + column];
  return product.activation == Activation::kNone || sum > 0 ? sum : std::expm1(sum);
}

TEST(MatrixProduct, EveryKernelOfThisCpuMatchesPlainLoops) {
  std::vector kernels = {MultiplyPortable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) kernels.push_back(MultiplyAvx2);
  if (__builtin_cpu_supports("avx512f")) kernels.push_back(MultiplyAvx512);
#endif
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::vector<float> noise(5000);
    Random(seed).FillNormal(noise);
    const bool transposes = seed % 8 < 4;
    std::vector<float> expected = noise;
    MatrixProduct product{.rows = 1 + seed % 23,
                          .depth = 1 + seed % 7,
                          .width = kLine * (1 + seed % 3),
                          .left = &noise[1],
                          .left_row_step = transposes ? 1 : 30,
                          .left_depth_step = transposes ? 30 : 1,
                          .right = &noise[1000],
                          .right_stride = 50,
                          .out = noise.data(),
                          .out_stride = 60,
                          .start = seed % 4 == 0 ? &noise[2500] : nullptr,
                          .addend = seed % 4 % 2 == 1 ? &noise[2000] : nullptr,
                          .addend_stride = seed % 4 == 3 ? 60 : 0,
                          .activation = seed % 4 == 3 ? Activation::kNone : Activation::kElu};
    for (ptrdiff_t row = 0; row < product.rows; ++row) {
      for (int column = 0; column < product.width; ++column)
        expected[row * product.out_stride + column] = Expected(product, row, column);
    }
    std::vector<std::vector<float>> results(kernels.size(), noise);
    for (size_t i = 0; i < kernels.size(); ++i) {
      product.out = results[i].data();
      kernels[i](product);
      EXPECT_THAT(results[i], testing::Pointwise(testing::FloatNear(1e-5), expected));
    }
    EXPECT_TRUE(results.size() < 3 || results[1] == results[2]);
  }
}

}  // namespace
}  // namespace landfall::policy
