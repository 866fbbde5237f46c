#include "learner/training/actor_weights.h"

#include <algorithm>

namespace landfall::learner {
namespace {

// `layer` reads the outputs of the linear `estimator` last. Gives one that reads its inputs
// instead.
policy::LayerWeights Composed(const policy::LayerWeights& layer,
                              const policy::LayerWeights& estimator) {
  const size_t estimates = estimator.bias.size();
  const size_t memory = estimator.weight.size() / estimates;
  const size_t direct = layer.weight.size() / layer.bias.size() - estimates;
  policy::LayerWeights both{std::vector<float>(layer.bias.size() * (direct + memory)), layer.bias};
  for (size_t out = 0; out < layer.bias.size(); ++out) {
    const float* from = &layer.weight[out * (direct + estimates)];
    float* of_memory = std::copy_n(from, direct, &both.weight[out * (direct + memory)]);
    for (size_t i = 0; i < estimates; ++i) {
      both.bias[out] += from[direct + i] * estimator.bias[i];
      for (size_t k = 0; k < memory; ++k)
        of_memory[k] += from[direct + i] * estimator.weight[i * memory + k];
    }
  }
  return both;
}

}  // namespace

policy::NetworkWeights ActorWeights(const ppo::Shapes& shapes, const ppo::State& state) {
  const ppo::Layout layout(shapes);
  const auto layer_at = [&](size_t i) -> policy::LayerWeights {
    const auto weight = layout.tensors[i].In(state.parameters);
    const auto bias = layout.tensors[i + 1].In(state.parameters);
    return {{weight.begin(), weight.end()}, {bias.begin(), bias.end()}};
  };
  policy::NetworkWeights actor{.input_mean = state.normalizer.Means(),
                               .input_scale = state.normalizer.Scales(),
                               .input_clip = ppo::Normalizer::kClip};
  actor.input_mean.resize(shapes.actor_inputs);
  actor.input_scale.resize(shapes.actor_inputs);
  actor.encoding = shapes.encoding;
  for (size_t i = 0; i < layout.gru_index; i += 2) actor.encoder_layers.push_back(layer_at(i));
  if (shapes.recurrent_width > 0)
    actor.gru = {layer_at(layout.gru_index), layer_at(layout.gru_index + 2)};
  for (size_t i = layout.first_layer_index; i < layout.log_std_index; i += 2)
    actor.layers.push_back(layer_at(i));
  if (shapes.estimates > 0)
    actor.layers[0] = Composed(actor.layers[0], layer_at(layout.first_layer_index - 2));
  return actor;
}

}  // namespace landfall::learner
