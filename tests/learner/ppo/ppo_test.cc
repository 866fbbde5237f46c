#include "learner/ppo/ppo.h"

#include <cmath>
#include <numbers>

#include "common/base/random.h"
#include "common/base/thread_pool.h"
#include "tests/support/fixtures.h"

namespace landfall::ppo {
namespace {

class UpdateTest : public testing::Test {
 protected:
  // One-step episodes that pay for a first action near 1, drawn from a standard Gaussian.
  Batch Bandit(size_t samples) {
    Random random(1);
    Batch batch{.steps = 1,
                .observations = std::vector<float>(samples * shapes_.observations),
                .actions = std::vector<float>(samples * 2),
                .outcomes = std::vector(samples, StepOutcome::kTerminated)};
    random.FillNormal(batch.observations);
    random.FillNormal(batch.actions);
    batch.last_observations = batch.observations;
    for (size_t i = 0; i < samples; ++i) {
      const float first = batch.actions[2 * i];
      const float second = batch.actions[2 * i + 1];
      batch.rewards.push_back(-(first - 1) * (first - 1));
      batch.log_probabilities.push_back(-(first * first + second * second) / 2 -
                                        std::log(2 * std::numbers::pi_v<float>));
    }
    return batch;
  }

  State After(const Batch& batch, const Executor& executor = {}, int64_t number = 0) {
    State state = InitialState(shapes_, options_);
    stats_ = Update(shapes_, options_, executor, batch, number, state);
    return state;
  }

  std::span<const float> Tensor(const State& state, std::string_view name) const {
    const Layout layout(shapes_);
    return std::ranges::find(layout.tensors, name, &TensorPlace::name)->In(state.parameters);
  }

  Shapes shapes_ = MlpShapes(20, 15, 2, {32}, {32});
  Options options_{.epochs = 2,
                   .minibatches = 4,
                   .gamma = 0.9,
                   .lambda = 0.9,
                   .clip = 0.2,
                   .value_clip = 0.2,
                   .value_weight = 1,
                   .importance_cap = 2,
                   .learning_rate = 3e-3,
                   .target_kl = 0.02,
                   .min_std = 0.1,
                   .max_std = 2};
  UpdateStats stats_;
};

TEST_F(UpdateTest, MovesTowardsWhatPays) {
  const State state = After(Bandit(4096));
  EXPECT_GT(Tensor(state, "actor.1.bias")[0], 0.01);
  EXPECT_LT(Tensor(state, "critic.1.bias")[0], -0.01);
  EXPECT_EQ(state.optimizer_steps, 8);
  EXPECT_EQ(state.normalizer.count, 4096);
  EXPECT_GT(stats_.kl, 0);
}

TEST_F(UpdateTest, IsTheSameBitForBitWithAnyNumberOfThreads) {
  const Batch batch = Bandit(49'152);
  const State alone = After(batch);
  for (const int helpers : {1, 4}) {
    ThreadPool pool(helpers);
    EXPECT_TRUE(After(batch, {.parallel_for = std::bind_front(&ThreadPool::ParallelFor, &pool)}) ==
                alone);
  }
  EXPECT_FALSE(After(batch, {}, /*number=*/1) == alone) << "each update has its own shuffle";
}

TEST_F(UpdateTest, DivergedSamplesHaveNoInfluence) {
  Batch batch = Bandit(512);
  batch.outcomes[7] = StepOutcome::kDiverged;
  const State expected = After(batch);
  batch.rewards[7] = batch.actions[14] = batch.observations[140] = 1e6;
  EXPECT_TRUE(After(batch) == expected);
  EXPECT_EQ(stats_.samples, 511);
  std::ranges::fill(batch.outcomes, StepOutcome::kDiverged);
  EXPECT_TRUE(After(batch) == InitialState(shapes_, options_));
}

// The ratio and the KL are taken from the learner's own policy, however stale the samples are.
TEST_F(UpdateTest, StaleSamplesAreWeightedAndNotClipped) {
  options_.epochs = options_.minibatches = 1;
  Batch batch = Bandit(2048);
  // The well-paid samples were likelier under the behaviour policy, so they now weigh less.
  for (size_t i = 0; i < 2048; ++i) batch.log_probabilities[i] += batch.rewards[i] > -1 ? 1 : 0;
  After(batch);
  EXPECT_EQ(stats_.clipped_share, 0);
  EXPECT_NEAR(stats_.kl, 0, 1e-7);
  EXPECT_GT(stats_.policy_loss, 0.1) << "unweighted, standardised advantages would average 0";
}

TEST_F(UpdateTest, TheWeightOfAStaleSampleIsCapped) {
  options_.epochs = options_.minibatches = 1;
  // Of two samples, the standardised advantages are 1 and -1.
  Batch batch = Bandit(2);
  batch.rewards = {100, -100};
  batch.log_probabilities = {-50, 50};
  After(batch);
  EXPECT_NEAR(stats_.policy_loss, -options_.importance_cap / 2, 1e-5);
}

TEST_F(UpdateTest, AnUpdateThatIsNotFiniteIsUndone) {
  Batch batch = Bandit(512);
  batch.rewards[3] = 3e38;
  EXPECT_TRUE(After(batch) == InitialState(shapes_, options_));
  EXPECT_TRUE(stats_.undone);
}

TEST_F(UpdateTest, TheLogStdStaysWithinItsBounds) {
  options_.entropy_weight = 10;
  options_.max_std = 1.01;
  EXPECT_THAT(Tensor(After(Bandit(512)), "log_std"),
              testing::Each(testing::FloatNear(std::log(1.01F), 1e-6)));
  options_.entropy_weight = -10;
  options_.min_std = 0.99;
  EXPECT_THAT(Tensor(After(Bandit(512)), "log_std"),
              testing::Each(testing::FloatNear(std::log(0.99F), 1e-6)));
}

}  // namespace
}  // namespace landfall::ppo
