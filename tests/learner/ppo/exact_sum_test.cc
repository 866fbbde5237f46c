#include "learner/ppo/exact_sum.h"

#include <gtest/gtest.h>

#include <cmath>

#include "common/base/random.h"

namespace landfall::ppo {
namespace {

TEST(ExactSum, LosesNothingToTermsThatCancelInAnyOrder) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const double kept = std::ldexp(random.Normal(), static_cast<int>(random.Below(100)) - 50);
    std::vector terms = {kept};
    for (int i = 0; i < 100; ++i) {
      terms.push_back(std::ldexp(random.Normal(), static_cast<int>(random.Below(200)) - 50));
      terms.push_back(-terms.back());
    }
    random.Shuffle(std::span(terms));
    std::vector<uint32_t> words(2 * kExactSumWords);
    for (const double term : terms) AddExactly(term, 1, words);
    EXPECT_EQ(ExactSum(1, words), kept);
    EXPECT_EQ(ExactSum(0, words), 0);
  }
}

TEST(ExactSum, IsNanAfterATermThatDoesNotFit) {
  for (const double term : {std::nan(""), -HUGE_VAL, 1e50}) {
    std::vector<uint32_t> words(kExactSumWords);
    AddExactly(term, 0, words);
    EXPECT_TRUE(std::isnan(ExactSum(0, words)));
  }
}

}  // namespace
}  // namespace landfall::ppo
