#include "learner/ppo/advantages.h"

#include <cmath>

#include "common/base/random.h"
#include "learner/ppo/normalizer.h"
#include "tests/support/fixtures.h"

namespace landfall::ppo {
namespace {

using enum StepOutcome;
using Floats = std::vector<float>;

// With gamma 0.5, lambda 0.5, rewards 1, 2, 3, values 4, 6, 8 and a last value of 10.
Floats ThreeSteps(StepOutcome middle, const Floats& final = {}) {
  const Batch batch{.steps = 3, .rewards = {1, 2, 3}, .outcomes = {kContinued, middle, kContinued}};
  return EstimateAdvantages(batch, {Floats{4, 6, 8}, Floats{10}, final}, 0.5, 0.5);
}

TEST(Advantages, ATerminationIsFollowedByNothing) {
  // The errors are 1 + 3 - 4 = 0, 2 - 6 = -4 and 3 + 5 - 8 = 0.
  EXPECT_EQ(ThreeSteps(kTerminated), (Floats{-1, -4, 0}));
}

TEST(Advantages, ATimeOutIsFollowedByTheValueOfItsFinalObservation) {
  // The middle error is 2 + 20 / 2 - 6 = 6. The next sample's value would give 0, and its own -1.
  EXPECT_EQ(ThreeSteps(kTimedOut, {20}), (Floats{1.5, 6, 0}));
}

TEST(Advantages, EqualTheDiscountedSumOfErrorsOnRandomBatches) {
  constexpr double kGamma = 0.97;
  constexpr double kLambda = 0.9;
  Random random(1);
  const auto noise = [&random](size_t count) {
    Floats values(count);
    random.FillNormal(values);
    return values;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const size_t steps = 1 + random.Below(12);
    const size_t envs = 1 + random.Below(4);
    Batch batch{.steps = static_cast<int>(steps), .rewards = noise(steps * envs)};
    const Floats values = noise(steps * envs);
    const Floats last = noise(envs);
    Floats final;
    std::vector<double> errors;
    for (size_t i = 0; i < values.size(); ++i) {
      const StepOutcome outcome =
          random.Below(3) > 0 ? kContinued : static_cast<StepOutcome>(1 + random.Below(2));
      batch.outcomes.push_back(outcome);
      double next = (i + 1) % steps == 0 ? last[i / steps] : values[i + 1];
      if (outcome == kTerminated) next = 0;
      if (outcome == kTimedOut) next = final.emplace_back(noise(1)[0]);
      errors.push_back(batch.rewards[i] + kGamma * next - values[i]);
    }
    const Floats advantages = EstimateAdvantages(batch, {values, last, final}, kGamma, kLambda);
    for (size_t i = 0; i < values.size(); ++i) {
      double expected = 0;
      for (size_t j = i; j / steps == i / steps; ++j) {
        expected += std::pow(kGamma * kLambda, j - i) * errors[j];
        if (batch.outcomes[j] != kContinued) break;
      }
      ASSERT_NEAR(advantages[i], expected, 1e-5);
    }
  }
}

TEST(Normalizer, HasTheMomentsOfAllRowsThatDidNotDiverge) {
  Normalizer normalizer = Normalizer::Identity(2);
  normalizer.Add(normalizer.MomentsOf(Floats{1, 1000, 2, 1000, 9e9, 9e9},
                                      std::vector{kContinued, kTimedOut, kDiverged}));
  normalizer.Add(
      normalizer.MomentsOf(Floats{3, 1000, 6, 1000}, std::vector{kTerminated, kContinued}));
  EXPECT_EQ(normalizer.count, 4);
  EXPECT_THAT(normalizer.mean, testing::Pointwise(testing::DoubleNear(1e-12), {3, 1000}));
  EXPECT_THAT(normalizer.variance, testing::Pointwise(testing::DoubleNear(1e-9), {3.5, 0.0}));
  EXPECT_FLOAT_EQ(normalizer.Scales()[1], 100);
}

}  // namespace
}  // namespace landfall::ppo
