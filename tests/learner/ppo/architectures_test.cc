// Symmetric, recurrent and convolutional actors, and imitation.
#include <algorithm>
#include <cmath>

#include "common/base/random.h"
#include "policy/network/layers.h"
#include "tests/learner/ppo/updates.h"
#include "tests/support/fixtures.h"

namespace landfall::ppo {
namespace {

using testing::FloatNear;
using testing::Pointwise;

constexpr int kSteps = 4;

std::vector<float> Noise(size_t count, Random random) {
  std::vector<float> values(count);
  random.FillNormal(values);
  return values;
}

std::vector<float> ImageOf(std::span<const float> rows, const Mirror& mirror) {
  std::vector<float> image(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t column = i % mirror.partners.size();
    image[i] = mirror.signs[column] * rows[i - column + mirror.partners[column]];
  }
  return image;
}

class ArchitecturesTest : public testing::Test {
 protected:
  // Each environment has one whole episode.
  [[nodiscard]] Batch RandomBatch(size_t envs, int seed) const {
    const Random random(seed);
    const size_t samples = envs * kSteps;
    Batch batch{.steps = kSteps,
                .observations = Noise(samples * 5, random.Fork(1)),
                .actions = Noise(samples * 3, random.Fork(2)),
                .log_probabilities = std::vector<float>(samples, -4),
                .rewards = Noise(samples, random.Fork(3)),
                .outcomes = std::vector(samples, StepOutcome::kContinued),
                .last_observations = Noise(envs * 5, random.Fork(4)),
                .memories = std::vector<float>(envs * shapes_.recurrent_width())};
    for (size_t i = kSteps - 1; i < samples; i += kSteps)
      batch.outcomes[i] = StepOutcome::kTerminated;
    return batch;
  }

  [[nodiscard]] Outputs Evaluate(const State& state, const Batch& batch) const {
    return OutputsOf(shapes_, {Device::kReference}, state, batch);
  }

  void MakeSymmetric() {
    shapes_.observation_mirror = {{1, 0, 2, 3, 4}, {-1, -1, 1, -1, -1}};
    shapes_.action_mirror = {{2, 1, 0}, {1, -1, 1}};
  }

  // A width of 0 gives it no memory.
  void MakeRecurrent(int width) {
    policy::graph::Builder builder;
    const policy::graph::Value inputs = builder.Read(policy::kNetworkInput, 0, 4);
    EndActor(width > 0 ? policy::graph::Join({inputs, policy::Gru("actor.gru", inputs, width)})
                       : inputs);
  }

  void EndActor(const policy::graph::Value& features) {
    features.builder->Write(
        policy::kNetworkOutput, 0,
        policy::Mlp("actor", features, std::vector{17, 8}, 3, policy::Activation::kElu));
    shapes_.actor = features.builder->Finish();
  }

  Shapes shapes_ = MlpShapes(5, 4, 3, {17, 8}, {9});
  Options options_{.epochs = 2,
                   .minibatches = 3,
                   .gamma = 0.9,
                   .lambda = 0.9,
                   .clip = 0.2,
                   .value_clip = 1,
                   .value_weight = 1,
                   .importance_cap = 2,
                   .learning_rate = 0.01,
                   .max_gradient_norm = 100,
                   .min_std = 0.1,
                   .max_std = 2};
};

TEST_F(ArchitecturesTest, ASymmetricActorMirrorsAndItsCriticDoesNotCare) {
  MakeSymmetric();
  for (const auto& [device, width] :
       {std::pair(Device::kCpu, 0), {Device::kReference, 0}, {Device::kCpu, 5}}) {
    MakeRecurrent(width);
    State state = InitialState(shapes_, options_);
    for (int i = 0; i < 5; ++i) Update(shapes_, options_, {device}, RandomBatch(20, i), i, state);
    Batch batch = RandomBatch(8, 9);
    const Outputs plain = Evaluate(state, batch);
    batch.observations = ImageOf(batch.observations, shapes_.observation_mirror);
    const Outputs mirrored = Evaluate(state, batch);
    EXPECT_GT(std::ranges::max(plain.means), 0.02);
    EXPECT_THAT(mirrored.means,
                Pointwise(FloatNear(1e-5), ImageOf(plain.means, shapes_.action_mirror)));
    EXPECT_THAT(mirrored.values, Pointwise(FloatNear(1e-5), plain.values));
    EXPECT_NEAR(plain.log_std[0], plain.log_std[2], 1e-6);
  }
}

TEST_F(ArchitecturesTest, TiedWeightsLearnAsFreeOnesDoFromTheMirroredSamplesToo) {
  options_.epochs = options_.minibatches = 1;
  const Shapes untied = shapes_;
  MakeSymmetric();
  State tied = InitialState(shapes_, options_);
  State free = tied;
  const Batch batch = RandomBatch(30, 1);
  Batch doubled = batch;
  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  append(doubled.observations, ImageOf(batch.observations, shapes_.observation_mirror));
  append(doubled.actions, ImageOf(batch.actions, shapes_.action_mirror));
  append(doubled.log_probabilities, batch.log_probabilities);
  append(doubled.rewards, batch.rewards);
  append(doubled.outcomes, batch.outcomes);
  append(doubled.last_observations, batch.last_observations);
  Update(shapes_, options_, {}, batch, 0, tied);
  Update(untied, options_, {}, doubled, 0, free);
  EXPECT_THAT(tied.first_moments, Pointwise(FloatNear(1e-6), free.first_moments));
  EXPECT_THAT(tied.normalizer.Means(), Pointwise(FloatNear(1e-6), free.normalizer.Means()));
  EXPECT_THAT(tied.normalizer.Scales(), Pointwise(FloatNear(1e-6), free.normalizer.Scales()));
}

TEST_F(ArchitecturesTest, ImitationHasAutogradsGradientAndReportsItsError) {
  options_.epochs = options_.minibatches = 1;
  Batch batch = RandomBatch(30, 1);
  State ours = InitialState(shapes_, options_);
  State reference = ours;
  batch.labels = Evaluate(ours, batch).means;
  for (float& label : batch.labels) label += 0.5F;
  EXPECT_THAT(Update(shapes_, options_, {}, batch, 0, ours).imitation_error,
              testing::Optional(testing::DoubleNear(0.5, 1e-5)));
  Update(shapes_, options_, {Device::kReference}, batch, 0, reference);
  EXPECT_THAT(ours.first_moments, Pointwise(FloatNear(1e-6), reference.first_moments));
}

TEST_F(ArchitecturesTest, OnlyARecurrentActorLearnsToRepeatWhatItSawFirst) {
  const auto error_with = [this](int width) {
    MakeRecurrent(width);
    State state = InitialState(shapes_, options_);
    UpdateStats stats;
    for (int i = 0; i < 40; ++i) {
      Batch batch = RandomBatch(50, i);
      for (size_t sample = 0; sample < batch.rewards.size(); ++sample)
        batch.labels.resize(3 * sample + 3, batch.observations[sample / kSteps * kSteps * 5]);
      // Minibatches then end in mid-episode.
      std::fill_n(batch.outcomes.begin() + kSteps, kSteps, StepOutcome::kDiverged);
      stats = Update(shapes_, options_, {}, batch, i, state);
    }
    return stats.imitation_error.value_or(-1);
  };
  EXPECT_GT(error_with(0), 0.7);
  EXPECT_THAT(error_with(12), testing::DoubleNear(0.15, 0.15));
}

TEST_F(ArchitecturesTest, AConvolutionalActorLearnsWhereABrightPixelIs) {
  const policy::ImageShape image{6, 6, 1};
  shapes_ = MlpShapes(image.size() + 1, image.size() + 1, 3, {}, {9});
  shapes_.images = {image};
  policy::graph::Builder builder;
  const policy::graph::Value maps =
      policy::Convolve("actor.encoder.0.0", builder.Read(policy::kNetworkInput, 0, image.size()),
                       image, {4, 2, 2}, policy::Activation::kElu);
  EndActor(policy::graph::Join({builder.Read(policy::kNetworkInput, image.size(), 1),
                                policy::Dense("actor.encoder.0.1", maps, 8)}));
  State state = InitialState(shapes_, options_);
  std::vector<double> errors(40);
  for (int i = 0; i < std::ssize(errors); ++i) {
    Batch batch = RandomBatch(50, i);
    batch.observations.assign(batch.rewards.size() * shapes_.observations, 0);
    batch.last_observations.assign(size_t{50} * shapes_.observations, 0);
    Random random(i);
    for (size_t sample = 0; sample < batch.rewards.size(); ++sample) {
      const size_t row = random.Below(6);
      const size_t column = random.Below(6);
      batch.observations[sample * shapes_.observations + 6 * row + column] = 1;
      batch.labels.insert(batch.labels.end(),
                          {static_cast<float>(row) / 5, static_cast<float>(column) / 5, 0});
    }
    errors[i] = Update(shapes_, options_, {}, batch, i, state).imitation_error.value_or(-1);
  }
  // The best blind guess is off by 0.28.
  EXPECT_GT(errors.front(), 0.28);
  EXPECT_THAT(errors.back(), testing::DoubleNear(0.04, 0.04));
}

}  // namespace
}  // namespace landfall::ppo
