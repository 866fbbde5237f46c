#include "learner/sum/protocol.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "common/base/random.h"

namespace landfall::sum {
namespace {

std::vector<uint32_t> SealedTerms(const Seal& seal, uint64_t seed) {
  Random random(seed);
  std::vector<uint32_t> words(100 + kCheckWords);
  for (uint32_t& word : words) word = static_cast<uint32_t>(random.Bits());
  WriteChecks(seal, words);
  return words;
}

std::vector<uint32_t> Added(std::vector<uint32_t> first, const std::vector<uint32_t>& second) {
  std::ranges::transform(first, second, first.begin(), std::plus());
  return first;
}

TEST(SumChecks, PassOnlyAWholeSumOfThisStep) {
  const Seal seal{7, 3, 8};
  const std::vector<uint32_t> own = SealedTerms(seal, 1);
  const std::vector<uint32_t> whole = Added(own, SealedTerms({7, 5, 8}, 2));
  EXPECT_TRUE(PassesChecks(seal, whole));
  EXPECT_FALSE(PassesChecks(seal, own)) << "a member is missing";
  EXPECT_FALSE(PassesChecks({8, 3, 8}, whole)) << "it is the sum of the step before";
  EXPECT_FALSE(PassesChecks(seal, Added(own, SealedTerms({6, 5, 8}, 2)))) << "one term is stale";
  for (size_t i = 0; i < whole.size(); ++i) {
    std::vector<uint32_t> partly = whole;
    partly[i] = own[i];
    EXPECT_FALSE(PassesChecks(seal, partly)) << i;
  }
}

}  // namespace
}  // namespace landfall::sum
