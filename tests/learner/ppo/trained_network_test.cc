#include "learner/ppo/trained_network.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "common/base/random.h"
#include "learner/ppo/agreement.h"
#include "learner/ppo/gaussian.h"
#include "tests/learner/ppo/updates.h"

namespace landfall::ppo {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// The smallest networks. Their parameters are the actor's weight and bias, the log-std, and the
// critic's weight and bias.
class TrainedNetworkTest : public testing::TestWithParam<Device> {
 protected:
  // Takes `steps` steps on all rows, and returns the actor's and the critic's loss.
  std::vector<LossSums> Run(const std::vector<float>& parameters, const Partition& partition,
                            int steps = 1) {
    state_ = InitialState(shapes_, options_);
    state_.parameters = parameters;
    const Executor executor{GetParam()};
    std::vector<int32_t> rows(partition.targets.values.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<LossSums> sums;
    for (const Role role : {Role::kActor, Role::kCritic}) {
      TrainedNetwork network(role, shapes_, executor);
      // A device takes the proximal log-std from this pass.
      State proximal = state_;
      proximal.parameters[2] = partition.targets.proximal.log_std[0];
      network.Load(proximal, nullptr);
      Partition evaluated = partition;
      network.backend().Evaluate(std::span(&evaluated, 1));
      network.Load(state_, nullptr);
      network.backend().SetTargets(options_, std::span(&partition, 1));
      for (int step = 1; step <= steps; ++step) {
        network.BeginStep({{0, rows}});
        network.AwaitSum(options_);
        EXPECT_TRUE(network.Step(options_, state_.learning_rate, step));
      }
      network.Save(state_);
      sums.push_back(network.total());
    }
    return sums;
  }

  // One sample with no advantage.
  static Partition Still(float proximal_mean, float value_target) {
    return {
        {.steps = 1, .observations = {0}, .actions = {0}, .outcomes = {StepOutcome::kContinued}},
        {{{proximal_mean}, {0}, {0}}, {0}, {0}, {value_target}}};
  }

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
TEST_P(TrainedNetworkTest, TheLossAndItsGradientMatchValuesWorkedOutByHand) {
  options_.entropy_weight = 0.1;
  // The critic gives these back as its values.
  const std::vector<float> observations = {1.1, 2, 2, 0};
  // The ratios are 1, 1.4549914 twice, and 0.5352614.
  const std::vector<float> actions = {0.25, 1, 1, -1};
  const std::vector<LossSums> sums =
      Run({0, 0.5, 0, 1, 0}, {{.steps = 1,
                               .observations = observations,
                               .actions = actions,
                               .outcomes = std::vector<StepOutcome>(4)},
                              {{{0, 0, 0, 0}, {0}, {1, 1, 1, 1}},
                               {-0.9501885, -1.4189385, -1.4189385, -1.4189385},
                               {2, 1, -1, -3},
                               {1.6, 3, 0, 0.9}}});
  EXPECT_NEAR(sums[0].loss, -(2 + 1.2 - 1.4549914 - 3 * 0.8), 1e-5);
  EXPECT_NEAR(sums[0].drift, 4 * 0.125, 1e-5);
  EXPECT_EQ(sums[0].clipped, 3);
  // The second is clipped to 1.2, which is further from its target; the others count unclipped.
  EXPECT_NEAR(sums[1].loss, 0.25 + 1.8 * 1.8 + 4 + 0.81, 1e-5);
  EXPECT_NEAR(sums[1].drift, 0.01 + 3, 1e-5);

  // By sample, the derivatives are 0.5, 0, 0.7274957 and 0 by the mean, and -0.5, 0, 2 and -0.9 by
  // the value. Adam's first moment is a tenth of their mean.
  for (float& moment : state_.first_moments) moment *= 40;
  EXPECT_THAT(state_.first_moments,
              Pointwise(FloatNear(1e-5), {0.55 + 1.4549914, 1.2274957,
                                          2 * 0.9375 - 0.75 * 1.4549914 - 0.4, -0.55 + 4, 0.6}));
}

TEST_P(TrainedNetworkTest, TheKlRunsFromTheProximalPolicy) {
  // KL(N(1, 1) || N(0, 2)) = ln 2 + (1 + 1) / 8 - 1 / 2
  EXPECT_NEAR(Run({0, 0, std::log(2.0F), 0, 0}, Still(1, 0))[0].drift, 0.4431472, 1e-6);
}

TEST_P(TrainedNetworkTest, StepsAsAdamDoes) {
  options_.learning_rate = 4;
  options_.value_clip = 100;
  // The gradient by the critic's bias is 1, and after a step of -4 it is -3.
  Run({0, 0, 0, 0, 0}, Still(0, -1), 2);
  // The corrected moments are 1 and 1, and then -0.21 / 0.19 and 0.009999 / 0.001999.
  EXPECT_NEAR(state_.parameters[4], -4 + 4 * 1.1052632 / 2.2365154, 1e-4);
}

TEST_P(TrainedNetworkTest, ClipsTheGradientsOfTheActorAndTheCriticApart) {
  options_.max_gradient_norm = 1;
  options_.entropy_weight = 0.5;
  Run({0, 0, 0, 0, 0}, Still(0, -50));
  EXPECT_THAT(state_.first_moments, Pointwise(FloatNear(1e-6), {0.0, 0.0, -0.05, 0.0, 0.1}));
}

// The fixed-point scale starts at 1, so each of these has to be summed again at another.
TEST_P(TrainedNetworkTest, AGradientOfAnySizeKeepsItsPrecision) {
  options_.max_gradient_norm = options_.value_clip = 1e30;
  for (const float target : {3e-12F, 3e-3F, 3e15F}) {
    Run({0, 0, 0, 0, 0}, Still(0, -target));
    EXPECT_NEAR(state_.first_moments[4] / target, 0.1, 1e-6) << target;
  }
}

INSTANTIATE_TEST_SUITE_P(, TrainedNetworkTest, testing::Values(Device::kCpu, Device::kReference),
                         [](const auto& test) { return test.index == 0 ? "Cpu" : "Reference"; });

TEST(AdaptedRate, MovesTowardsTheTargetKl) {
  EXPECT_FLOAT_EQ(AdaptedRate(3e-3, 0.05, 0.02), 2e-3);
  EXPECT_FLOAT_EQ(AdaptedRate(3e-3, 0.02, 0.02), 3e-3);
  EXPECT_FLOAT_EQ(AdaptedRate(3e-3, 0.005, 0.02), 4.5e-3);
  EXPECT_FLOAT_EQ(AdaptedRate(9e-3, 0, 0.02), 1e-2);
  EXPECT_FLOAT_EQ(AdaptedRate(1.1e-5, 1, 0.02), 1e-5);
  EXPECT_FLOAT_EQ(AdaptedRate(3e-3, 1, 0), 3e-3);
}

TEST(Gaussian, GivesTheLogOfItsDensity) {
  // N(1; 0, 1) = 0.2419707 and N(1; 2, 0.5) = 0.1079819.
  const std::vector<float> mean = {0, 2};
  const std::vector<float> action = {1, 1};
  EXPECT_NEAR(
      Gaussian(std::vector{0.0F, std::log(0.5F)}).LogProbability(mean.data(), action.data()),
      std::log(0.2419707 * 0.1079819), 1e-5);
}

// Pairs up some of the values at random, and gives all of them random signs.
Mirror RandomMirror(int size, Random& random) {
  Mirror mirror = Mirror::Identity(size);
  std::vector<int> order = mirror.partners;
  random.Shuffle(std::span(order));
  for (int i = 0; i < size; ++i) {
    const int own = order[i];
    const int partner = i + 1 < size && random.Below(3) > 0 ? order[++i] : own;
    std::swap(mirror.partners[own], mirror.partners[partner]);
    mirror.signs[own] = mirror.signs[partner] = random.Below(2) == 0 ? 1 : -1;
  }
  return mirror;
}

// Two thirds are symmetric, and half of those have only hidden layers of even width.
Shapes RandomShapes(int seed) {
  Random random(seed);
  const auto up_to = [&random](int most) { return 1 + static_cast<int>(random.Below(most)); };
  const int inputs = up_to(40);
  const int further = up_to(4) - 1;
  std::vector<int> actor_hidden(seed % 4);
  std::vector<int> critic_hidden(seed / 3 % 3);
  for (auto* widths : {&actor_hidden, &critic_hidden}) {
    for (int& width : *widths) width = seed % 3 == 1 ? 2 * up_to(35) : up_to(70);
  }
  Shapes shapes = MlpShapes(inputs + further, inputs, up_to(20), actor_hidden, critic_hidden,
                            static_cast<policy::Activation>(1 + seed / 2 % 4));
  if (seed % 3 == 0) return shapes;
  shapes.observation_mirror = RandomMirror(inputs, random);
  shapes.observation_mirror.Append(RandomMirror(further, random));
  shapes.action_mirror = RandomMirror(shapes.actions(), random);
  return shapes;
}

TEST(DenseBackend, HasAutogradsOutputsAndGradientForRandomShapes) {
  const Options options{.epochs = 2,
                        .gamma = 0.9,
                        .clip = 0.2,
                        .value_clip = 0.2,
                        .value_weight = 0.5,
                        .entropy_weight = 0.1,
                        .learning_rate = 3e-3,
                        .max_gradient_norm = 0.1,
                        .min_std = 0.1,
                        .max_std = 2};
  for (int seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const Shapes shapes = RandomShapes(seed);
    const Batch batch = RandomBatch(shapes, 1 + 7 * seed % 100, 5, seed);
    State ours = InitialState(shapes, options);
    // Training makes the biases and the moments other than zero.
    Update(shapes, options, {Device::kReference}, batch, 0, ours);
    State reference = ours;
    const Outputs found = OutputsOf(shapes, {}, ours, batch);
    const Outputs expected = OutputsOf(shapes, {Device::kReference}, ours, batch);
    EXPECT_THAT(found.means, Pointwise(FloatNear(1e-5), expected.means));
    EXPECT_THAT(found.values, Pointwise(FloatNear(1e-5), expected.values));
    EXPECT_EQ(found.log_std, expected.log_std);

    EXPECT_NEAR(Update(shapes, options, {}, batch, 1, ours).kl,
                Update(shapes, options, {Device::kReference}, batch, 1, reference).kl, 1e-5);
    EXPECT_THAT(ours.first_moments, Pointwise(FloatNear(2e-6), reference.first_moments));
    EXPECT_THAT(ours.second_moments, Pointwise(FloatNear(1e-8), reference.second_moments));
    // ReLU's slope jumps where rounding changes a sign.
    EXPECT_THAT(GradientError(shapes, {.precision = Precision::kBfloat16}),
                testing::AllOf(testing::Gt(1e-5), testing::Lt(seed / 2 % 4 == 1 ? 0.15 : 0.02)));
  }
}

TEST(DeviceBackend, HasTheCpusGradientForEachKindOfNetwork) {
  for (const auto& [name, shapes] : SampleNetworks()) {
    EXPECT_LT(GradientError(shapes, {Device::kReference}), 1e-4) << name;
    EXPECT_THAT(
        GradientError(shapes, {Device::kReference, Precision::kBfloat16}),
        testing::AllOf(testing::Gt(1e-4), testing::Lt(MostGradientError(Precision::kBfloat16))))
        << name;
  }
}

}  // namespace
}  // namespace landfall::ppo
