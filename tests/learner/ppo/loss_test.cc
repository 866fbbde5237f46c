#include "learner/ppo/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/elu.h>
#include <c10/util/accumulate.h>
#include <gmock/gmock.h>

#include <cmath>

#include "common/base/random.h"
#include "learner/ppo/model.h"

namespace landfall::ppo {
namespace {

using testing::FloatNear;
using testing::Pointwise;

at::Tensor Vector(const std::vector<float>& values) { return ToTensor(values, at::kCPU); }
at::Tensor Column(const std::vector<float>& values) { return Vector(values).unsqueeze(1); }

TEST(Loss, LogProbabilityIsAGaussians) {
  // N(1; 0, 1) = 0.2419707 and N(1; 2, 0.5) = 0.1079819.
  const at::Tensor result = LogProbability(Vector({0, 2}).unsqueeze(0), Vector({0, std::log(0.5F)}),
                                           Vector({1, 1}).unsqueeze(0));
  EXPECT_NEAR(result.item<float>(), std::log(0.2419707 * 0.1079819), 1e-5);
}

TEST(Loss, TheImportanceWeightIsCapped) {
  EXPECT_THAT(ToVector(ImportanceWeight(Vector({-1, -1, -1}), Vector({-1, -0.5, -3}), 2)),
              Pointwise(FloatNear(1e-6), {1.0, 0.6065307, 2.0}));
}

// The mean moves from 0 to 0.5 at deviation 1, so the ratio at action a is exp(a / 2 - 1 / 8).
TEST(Loss, MatchesValuesWorkedOutByHand) {
  const at::Tensor mean = Column({0.5, 0.5, 0.5, 0.5}).requires_grad_();
  const at::Tensor value = Vector({1.1, 2, 2, 0}).requires_grad_();
  const at::Tensor log_std = Vector({0});
  // The ratios are 1, 1.4549914 twice, and 0.5352614.
  const at::Tensor actions = Column({0.25, 1, 1, -1});
  const Outputs proximal{Column({0, 0, 0, 0}), log_std, Vector({1, 1, 1, 1})};
  const Targets targets{actions, proximal, LogProbability(proximal.mean, log_std, actions),
                        Vector({2, 1, -1, -3}), Vector({1.6, 3, 0, 0.9})};
  const LossSums loss =
      ComputeLoss({mean, log_std, value}, targets,
                  {.clip = 0.2, .value_clip = 0.2, .value_weight = 0.5, .entropy_weight = 0.1});

  const double policy = -(2 + 1.2 - 1.4549914 - 3 * 0.8);
  // The second is clipped to 1.2, which is further from its target; the others count unclipped.
  const double value_loss = 0.25 + 1.8 * 1.8 + 4 + 0.81;
  EXPECT_THAT(ToVector(loss.parts),
              Pointwise(FloatNear(1e-5), {policy, value_loss, 4 * 0.125, 3.0}));
  EXPECT_NEAR(loss.total.item<float>(), policy + 0.5 * value_loss - 0.1 * 4 * 1.4189385, 1e-5);

  loss.total.backward();
  EXPECT_THAT(ToVector(mean.grad()), Pointwise(FloatNear(1e-5), {0.5, 0.0, 0.7274957, 0.0}));
  EXPECT_THAT(ToVector(value.grad()), Pointwise(FloatNear(1e-5), {-0.5, 0.0, 2.0, -0.9}));
}

TEST(Loss, TheKlRunsFromTheProximalPolicy) {
  const Outputs proximal{Column({1}), Vector({0}), Vector({0})};
  const Targets targets{Column({0}), proximal, Vector({0}), Vector({0}), Vector({0})};
  const LossSums loss =
      ComputeLoss({Column({0}), Vector({std::log(2.0F)}), Vector({0})}, targets, {});
  // KL(N(1, 1) || N(0, 2)) = ln 2 + (1 + 1) / 8 - 1 / 2
  EXPECT_NEAR(ToVector(loss.parts)[2], 0.4431472, 1e-6);
}

TEST(Model, ItsGradientIsAutograds) {
  const Shapes shapes{.observations = 7,
                      .actor_inputs = 5,
                      .actions = 3,
                      .actor_hidden = {9, 13},
                      .critic_hidden = {11}};
  const Options options{.clip = 0.2, .value_clip = 0.2, .value_weight = 0.5, .entropy_weight = 0.1};
  Random random(1);
  const auto noise = [&random](const std::vector<int64_t>& shape) {
    std::vector<float> values(c10::multiply_integers(shape));
    random.FillNormal(values);
    return Vector(values).view(shape);
  };
  const Layout layout(shapes);
  const at::Tensor flat = (0.3 * noise({layout.size()})).requires_grad_();
  const auto run = [&](at::Tensor x, size_t first, size_t end) {
    for (size_t i = first; i < end; i += 2) {
      const TensorPlace& weight = layout.tensors[i];
      const TensorPlace& bias = layout.tensors[i + 1];
      x = x.mm(flat.narrow(0, weight.offset, weight.size).view(weight.shape).t()) +
          flat.narrow(0, bias.offset, bias.size);
      if (i + 2 < end) x = at::elu(x);
    }
    return x;
  };
  const at::Tensor inputs = noise({21, 7});
  const Outputs outputs{run(inputs.narrow(1, 0, 5), 0, 6),
                        flat.narrow(0, layout.tensors[6].offset, 3), run(inputs, 7, 11).squeeze(1)};
  const Outputs proximal{outputs.mean.detach() + 0.1 * noise({21, 3}), outputs.log_std.detach(),
                         noise({21})};
  const at::Tensor actions = noise({21, 3});
  const Targets targets{actions, proximal, LogProbability(proximal.mean, proximal.log_std, actions),
                        noise({21}), noise({21})};
  ComputeLoss(outputs, targets, options).total.backward();

  State state = InitialState(shapes, options);
  state.parameters = ToVector(flat.detach());
  const Gradient gradient = Model(shapes, options, state, at::kCPU).Differentiate(inputs, targets);
  EXPECT_THAT(ToVector(gradient.flat), Pointwise(FloatNear(2e-4), ToVector(flat.grad())));
}

TEST(Model, StepsAsAdamDoes) {
  const Shapes shapes{.observations = 1, .actor_inputs = 1, .actions = 1};
  const Options options{
      .learning_rate = 0.1, .max_gradient_norm = 100, .min_std = 0.01, .max_std = 100};
  State state = InitialState(shapes, options);
  Model model(shapes, options, state, at::kCPU);
  // The actor's weight and bias, the log-std, and the critic's weight and bias.
  for (const float gradient : {1.0F, -3.0F}) {
    at::Tensor flat = Vector({0, gradient, 0, 0, 0});
    model.Step(flat);
  }
  model.Save(state);
  // The corrected moments are 1 and 1, and then -0.21 / 0.19 and 0.009999 / 0.001999.
  EXPECT_NEAR(state.parameters[1], -0.1 + 0.1 * 1.1052632 / 2.2365154, 1e-6);
}

TEST(Model, SteersTheRateTowardsTheTargetKl) {
  const Shapes shapes{.observations = 1, .actor_inputs = 1, .actions = 1};
  const auto rate_after = [&shapes](double rate, float kl, double target = 0.02) {
    const Options options{.learning_rate = rate, .target_kl = target};
    State state = InitialState(shapes, options);
    Model model(shapes, options, state, at::kCPU);
    model.SteerLearningRate(Vector({kl}));
    model.Save(state);
    return state.learning_rate;
  };
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.05), 2e-3);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.02), 3e-3);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 0.005), 4.5e-3);
  EXPECT_FLOAT_EQ(rate_after(9e-3, 0), 1e-2);
  EXPECT_FLOAT_EQ(rate_after(1.1e-5, 1), 1e-5);
  EXPECT_FLOAT_EQ(rate_after(3e-3, 1, /*target=*/0), 3e-3);
}

}  // namespace
}  // namespace landfall::ppo
