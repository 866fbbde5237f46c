#include "learner/ppo/ppo.h"

#include <barrier>
#include <cmath>
#include <deque>
#include <numbers>
#include <thread>

#include "common/base/random.h"
#include "common/base/thread_pool.h"
#include "learner/ppo/agreement.h"
#include "tests/learner/ppo/updates.h"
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

TEST_F(UpdateTest, InCloningTheActorsInputsAreNormalisedOverTheDemonstrationsToo) {
  Batch batch = Bandit(1024);
  std::ranges::fill(batch.observations, 2);
  batch.observations.resize(size_t{1024 + 64} * shapes_.observations, 10);
  batch.actions.resize(size_t{1024 + 64} * 2);
  EXPECT_NEAR(After(batch).normalizer.mean[0], 2, 1e-9);
  options_.clones = true;
  const Normalizer normalizer = After(batch).normalizer;
  EXPECT_NEAR(normalizer.mean[0], 6, 1e-9);
  EXPECT_NEAR(normalizer.variance[0], 16, 1e-9);
  EXPECT_NEAR(normalizer.mean[shapes_.actor_inputs], 2, 1e-9) << "only the critic reads this";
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

// Adds up the buffers of learners that are threads of this process.
class ThreadsAllReduce final : public AllReduce {
 public:
  ThreadsAllReduce(std::deque<ThreadsAllReduce>& all, std::barrier<>& barrier)
      : all_(all), barrier_(barrier) {}

  std::span<uint32_t> Buffer(int channel, size_t words) override {
    buffers_[channel].resize(words);
    return buffers_[channel];
  }
  void Start(int /*channel*/) override {}
  void Wait(int channel) override {
    barrier_.arrive_and_wait();
    std::vector<uint32_t> total(buffers_[channel].size());
    for (const ThreadsAllReduce& learner : all_)
      std::ranges::transform(total, learner.buffers_[channel], total.begin(), std::plus());
    barrier_.arrive_and_wait();
    std::ranges::copy(total, buffers_[channel].begin());
  }

 private:
  std::deque<ThreadsAllReduce>& all_;
  std::barrier<>& barrier_;
  std::array<std::vector<uint32_t>, kChannels> buffers_;
};

TEST_F(UpdateTest, IsTheSameBitForBitWhoeverHoldsThePartitions) {
  for (const auto& [name, shapes] : SampleNetworks()) {
    const auto fill = [&shapes](int partition, Batch& batch) {
      batch = RandomBatch(shapes, 6, 5, partition);
      // One learner has nothing to add.
      if (partition == 4) std::ranges::fill(batch.outcomes, StepOutcome::kDiverged);
    };
    const Executor executor{.precision = Precision::kBfloat16};
    State alone = InitialState(shapes, options_);
    std::vector<State> states(3, alone);
    Updater(shapes, executor).Update(options_, {0, 5}, fill, 0, alone);
    ASSERT_EQ(alone.optimizer_steps, 8);

    std::barrier barrier(3);
    std::deque<ThreadsAllReduce> sums;
    for (int rank = 0; rank < 3; ++rank) sums.emplace_back(sums, barrier);
    const std::array starts = {0, 1, 4, 5};
    std::vector<std::jthread> learners(3);
    for (int rank = 0; rank < 3; ++rank) {
      learners[rank] = std::jthread([&, rank] {
        Updater(shapes, executor)
            .Update(options_, {starts[rank], starts[rank + 1], &sums[rank]}, fill, 0, states[rank]);
      });
    }
    learners.clear();
    for (const State& state : states) EXPECT_TRUE(state == alone) << name;
  }
}

// With a rate of 0, all of the KL is rounding.
TEST_F(UpdateTest, Bfloat16GivesWayWhereItsErrorWouldFillTheKl) {
  options_.learning_rate = options_.target_kl = 0;
  options_.min_std = 1e-5;
  const auto kl_times_variance = [this](double deviation) {
    options_.initial_std = deviation;
    Batch batch = Bandit(2048);
    // With labels, the ratios cannot overflow.
    batch.labels = batch.actions;
    After(batch, {.precision = Precision::kBfloat16});
    return stats_.kl * deviation * deviation;
  };
  // Only the first of the 8 steps has any.
  EXPECT_NEAR(kl_times_variance(1e-4) / kl_times_variance(1), 1.0 / 8, 0.03);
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
