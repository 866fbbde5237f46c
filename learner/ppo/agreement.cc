#include "learner/ppo/agreement.h"

#include <algorithm>
#include <cmath>

#include "common/base/random.h"
#include "policy/network/layers.h"

namespace landfall::ppo {

Batch RandomBatch(const Shapes& shapes, int envs, int steps, uint64_t seed) {
  Random random(seed);
  const auto noise = [&random](size_t rows, size_t columns) {
    std::vector<float> values(rows * columns);
    for (float& value : values) value = static_cast<float>(random.Uniform(-1.5, 1.5));
    return values;
  };
  const size_t samples = static_cast<size_t>(envs) * steps;
  std::vector<StepOutcome> outcomes(samples);
  for (StepOutcome& outcome : outcomes) {
    if (random.Below(10) == 0)
      outcome = random.Below(2) == 0 ? StepOutcome::kTerminated : StepOutcome::kTimedOut;
  }
  const size_t time_outs = std::ranges::count(outcomes, StepOutcome::kTimedOut);
  return {.steps = steps,
          .observations = noise(samples, shapes.observations),
          .actions = noise(samples, shapes.actions()),
          // So unlikely that every importance weight is at its cap.
          .log_probabilities = std::vector<float>(samples, -1e4),
          .rewards = noise(samples, 1),
          .outcomes = outcomes,
          .last_observations = noise(envs, shapes.observations),
          .final_observations = noise(time_outs, shapes.observations),
          .memories = noise(envs, shapes.recurrent_width())};
}

std::vector<std::pair<std::string, Shapes>> SampleNetworks() {
  using policy::graph::Join;
  using policy::graph::Value;
  constexpr policy::ImageShape kImage{12, 12, 3};
  constexpr int kOthers = 20;
  constexpr int kActions = 6;
  constexpr auto kElu = policy::Activation::kElu;
  const std::vector<int> hidden = {64, 32};
  const auto with_features = [&](int pixels, const auto& features_of) {
    Shapes shapes = MlpShapes(pixels + kOthers, pixels + kOthers, kActions, hidden, hidden);
    policy::graph::Builder builder;
    const Value features =
        features_of(builder, builder.Read(policy::kNetworkInput, pixels, kOthers));
    builder.Write(policy::kNetworkOutput, 0,
                  policy::Mlp("actor", features, hidden, kActions, kElu));
    shapes.actor = builder.Finish();
    if (pixels > 0) shapes.images = {kImage};
    return shapes;
  };
  const auto remember = [](policy::graph::Builder& /*builder*/, const Value& inputs) {
    return Join({inputs, policy::Gru("actor.gru", inputs, 16)});
  };
  const auto look = [&](policy::graph::Builder& builder, const Value& inputs) {
    const Value image = builder.Read(policy::kNetworkInput, 0, kImage.size());
    return Join({inputs, policy::Convolve("actor.encoder", image, kImage, {8, 4, 2}, kElu)});
  };
  return {{"MLP", MlpShapes(kOthers, kOthers, kActions, hidden, hidden)},
          {"GRU", with_features(0, remember)},
          {"convolution", with_features(kImage.size(), look)}};
}

State AfterTrialUpdate(const Shapes& shapes, const Executor& executor, int envs, int steps) {
  const Options options{.minibatches = 2,
                        .gamma = 0.9,
                        .lambda = 0.9,
                        .clip = 0.5,
                        .value_clip = 10,
                        .value_weight = 1,
                        .entropy_weight = 0.01,
                        .learning_rate = 1e-5,
                        .max_gradient_norm = 1e6,
                        .min_std = 0.1,
                        .max_std = 2};
  State state = InitialState(shapes, options);
  const auto fill = [&](int partition, Batch& batch) {
    batch = RandomBatch(shapes, envs, steps, partition);
  };
  Updater(shapes, executor).Update(options, {0, 2}, fill, 0, state);
  return state;
}

double GradientError(const Shapes& shapes, const Executor& executor) {
  const std::vector<float> found = AfterTrialUpdate(shapes, executor).first_moments;
  const std::vector<float> expected =
      AfterTrialUpdate(shapes, {.parallel_for = executor.parallel_for}).first_moments;
  const auto error = [&](int64_t first, int64_t end) {
    double length = 0;
    double distance = 0;
    for (int64_t i = first; i < end; ++i) {
      length += std::pow(expected[i], 2);
      distance += std::pow(found[i] - expected[i], 2);
    }
    return std::sqrt(distance / length);
  };
  const Layout layout(shapes);
  const int64_t critic = layout.tensors[layout.log_std_index + 1].offset;
  const double of_critic = error(critic, layout.size());
  return std::isnan(of_critic) ? of_critic : std::max(error(0, critic), of_critic);
}

}  // namespace landfall::ppo
