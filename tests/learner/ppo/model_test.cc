#include "learner/ppo/model.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "common/base/random.h"
#include "learner/ppo/gaussian.h"

namespace landfall::ppo {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// One minibatch of all samples in each epoch.
LossSums Train(Device device, const Shapes& shapes, const Options& options, const Targets& targets,
               int epochs, State& state) {
  const Executor executor{device};
  const auto model =
      (device == Device::kCpu ? MakeCpuModel : MakeLibTorchModel)(shapes, options, state, executor);
  std::vector<int64_t> samples(targets.values.size());
  std::iota(samples.begin(), samples.end(), 0);
  model->SetTargets(targets);
  for (int epoch = 0; epoch < epochs; ++epoch) model->RunEpoch(samples, 1);
  return model->Save(state);
}

// The smallest networks. Their parameters are the actor's weight and bias, the log-std, and the
// critic's weight and bias.
class ModelTest : public testing::TestWithParam<Device> {
 protected:
  LossSums Run(const std::vector<float>& parameters, const Targets& targets, int epochs = 1) {
    state_ = InitialState(shapes_, options_);
    state_.parameters = parameters;
    // Its scale is then 1.
    state_.normalizer.variance = {0.99 * 0.99};
    return Train(GetParam(), shapes_, options_, targets, epochs, state_);
  }

  // One sample with no advantage.
  Targets Still(float proximal_mean, float value_target) const {
    return {zero_, zero_, {{proximal_mean}, {0}, {0}}, {0}, {0}, {value_target}};
  }

  const std::vector<float> zero_ = {0};
  const Shapes shapes_ = MlpShapes(1, 1, 1);
  Options options_{.clip = 0.2,
                   .value_clip = 0.2,
                   .value_weight = 0.5,
                   .max_gradient_norm = 100,
                   .min_std = 0.01,
                   .max_std = 100};
  State state_;
};

// The mean moves from 0 to 0.5 at deviation 1, so the ratio at action a is exp(a / 2 - 1 / 8).
TEST_P(ModelTest, TheLossAndItsGradientMatchValuesWorkedOutByHand) {
  options_.entropy_weight = 0.1;
  // The critic gives these back as its values.
  const std::vector<float> observations = {1.1, 2, 2, 0};
  // The ratios are 1, 1.4549914 twice, and 0.5352614.
  const std::vector<float> actions = {0.25, 1, 1, -1};
  const LossSums sums = Run({0, 0.5, 0, 1, 0}, {observations,
                                                actions,
                                                {{0, 0, 0, 0}, {0}, {1, 1, 1, 1}},
                                                {-0.9501885, -1.4189385, -1.4189385, -1.4189385},
                                                {2, 1, -1, -3},
                                                {1.6, 3, 0, 0.9}});
  EXPECT_NEAR(sums.policy, -(2 + 1.2 - 1.4549914 - 3 * 0.8), 1e-5);
  // The second is clipped to 1.2, which is further from its target; the others count unclipped.
  EXPECT_NEAR(sums.value, 0.25 + 1.8 * 1.8 + 4 + 0.81, 1e-5);
  EXPECT_NEAR(sums.kl, 4 * 0.125, 1e-5);
  EXPECT_EQ(sums.clipped, 3);

  // By sample, the derivatives are 0.5, 0, 0.7274957 and 0 by the mean, and -0.5, 0, 2 and -0.9 by
  // the value. Adam's first moment is a tenth of their mean.
  for (float& moment : state_.first_moments) moment *= 40;
  EXPECT_THAT(state_.first_moments,
              Pointwise(FloatNear(1e-5), {0.55 + 1.4549914, 1.2274957,
                                          2 * 0.9375 - 0.75 * 1.4549914 - 0.4, -0.55 + 4, 0.6}));
}

TEST_P(ModelTest, TheKlRunsFromTheProximalPolicy) {
  // KL(N(1, 1) || N(0, 2)) = ln 2 + (1 + 1) / 8 - 1 / 2
  EXPECT_NEAR(Run({0, 0, std::log(2.0F), 0, 0}, Still(1, 0)).kl, 0.4431472, 1e-6);
}

TEST_P(ModelTest, StepsAsAdamDoes) {
  options_.learning_rate = 4;
  options_.value_clip = 100;
  // The gradient by the critic's bias is 1, and after a step of -4 it is -3.
  Run({0, 0, 0, 0, 0}, Still(0, -1), 2);
  // The corrected moments are 1 and 1, and then -0.21 / 0.19 and 0.009999 / 0.001999.
  EXPECT_NEAR(state_.parameters[4], -4 + 4 * 1.1052632 / 2.2365154, 1e-4);
}

TEST_P(ModelTest, ClipsTheGradientsOfTheActorAndTheCriticApart) {
  options_.max_gradient_norm = 1;
  options_.entropy_weight = 0.5;
  Run({0, 0, 0, 0, 0}, Still(0, -50));
  EXPECT_THAT(state_.first_moments, Pointwise(FloatNear(1e-6), {0.0, 0.0, -0.05, 0.0, 0.1}));
}

TEST_P(ModelTest, AdaptsTheRateTowardsTheTargetKl) {
  const auto rate_after = [this](double rate, float kl, double target = 0.02) {
    options_.learning_rate = rate;
    options_.target_kl = target;
    Run({0, 0, 0, 0, 0}, Still(std::sqrt(2 * kl), 0), 2);
    return state_.learning_rate;
  };
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.05), 2e-3);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.02), 3e-3);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.005), 4.5e-3);
  EXPECT_FLOAT_EQ(rate_after(9e-3, 0), 1e-2);
  EXPECT_FLOAT_EQ(rate_after(1.1e-5, 1), 1e-5);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 1, /*target=*/0), 3e-3);
}

INSTANTIATE_TEST_SUITE_P(, ModelTest, testing::Values(Device::kCpu, Device::kReference),
                         [](const auto& test) { return test.index == 0 ? "Cpu" : "Reference"; });

TEST(Gaussian, GivesTheLogOfItsDensity) {
  // N(1; 0, 1) = 0.2419707 and N(1; 2, 0.5) = 0.1079819.
  const std::vector<float> mean = {0, 2};
  const std::vector<float> action = {1, 1};
  EXPECT_NEAR(
      Gaussian(std::vector{0.0F, std::log(0.5F)}).LogProbability(mean.data(), action.data()),
      std::log(0.2419707 * 0.1079819), 1e-5);
}

TEST(CpuModel, HasAutogradsOutputsAndGradientForRandomShapes) {
  const Options options{.clip = 0.2,
                        .value_clip = 0.2,
                        .value_weight = 0.5,
                        .entropy_weight = 0.1,
                        .max_gradient_norm = 1e6};
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto up_to = [&random](int most) {
      return static_cast<int>(random.Uniform(1, most + 1));
    };
    const auto noise = [&random](size_t rows, size_t columns = 1, float scale = 1) {
      std::vector<float> values(rows * columns);
      random.FillNormal(values);
      for (float& value : values) value *= scale;
      return values;
    };
    const int inputs = up_to(40);
    const int outputs_wanted = up_to(20);
    std::vector<int> actor_hidden(seed % 4);
    std::vector<int> critic_hidden(seed % 3);
    for (int& width : actor_hidden) width = up_to(70);
    for (int& width : critic_hidden) width = up_to(70);
    const auto activation = static_cast<policy::Activation>(1 + seed / 2 % 4);
    const Shapes shapes = MlpShapes(inputs + seed % 3, inputs, outputs_wanted, actor_hidden,
                                    critic_hidden, activation);
    State ours = InitialState(shapes, options);
    ours.parameters = noise(ours.parameters.size(), 1, 0.15);
    State reference = ours;

    const int count = up_to(900);
    const std::vector<float> observations = noise(count, shapes.observations, 2);
    const std::vector<float> actions = noise(count, shapes.actions());
    const Executor executor;
    const Outputs outputs =
        MakeCpuModel(shapes, options, ours, executor)->Evaluate(observations, {});
    Targets targets{observations,
                    actions,
                    MakeLibTorchModel(shapes, options, ours, executor)->Evaluate(observations, {}),
                    noise(count, 1, 0.2),
                    noise(count),
                    noise(count)};
    EXPECT_THAT(outputs.means, Pointwise(FloatNear(1e-4), targets.proximal.means));
    EXPECT_THAT(outputs.values, Pointwise(FloatNear(1e-4), targets.proximal.values));

    targets.proximal.values = noise(count);
    for (size_t i = 0, at = 0; i < targets.values.size(); ++i, at += shapes.actions()) {
      targets.log_probabilities[i] +=
          Gaussian(outputs.log_std).LogProbability(&outputs.means[at], &actions[at]);
    }
    const LossSums sums = Train(Device::kCpu, shapes, options, targets, 1, ours);
    EXPECT_EQ(sums.clipped,
              Train(Device::kReference, shapes, options, targets, 1, reference).clipped);
    EXPECT_THAT(ours.first_moments, Pointwise(FloatNear(1e-5), reference.first_moments));
  }
}

}  // namespace
}  // namespace landfall::ppo
