#include "learner/ppo/state.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/random.h"

namespace landfall::ppo {

Layout::Layout(const Shapes& shapes) {
  const auto add = [this](std::string name, std::vector<int64_t> shape) {
    const int64_t count = shape.size() == 2 ? shape[0] * shape[1] : shape[0];
    tensors.push_back({std::move(name), std::move(shape), tensors.empty() ? 0 : size(), count});
  };
  const auto add_network = [&add](const std::string& name, int inputs, std::vector<int> widths,
                                  int outputs) {
    widths.push_back(outputs);
    for (size_t layer = 0; layer < widths.size(); inputs = widths[layer++]) {
      add(name + "." + std::to_string(layer) + ".weight", {widths[layer], inputs});
      add(name + "." + std::to_string(layer) + ".bias", {widths[layer]});
    }
  };
  add_network("actor", shapes.actor_inputs, shapes.actor_hidden, shapes.actions);
  log_std_index = tensors.size();
  add("log_std", {shapes.actions});
  add_network("critic", shapes.observations, shapes.critic_hidden, 1);
}

State InitialState(const Shapes& shapes, const Options& options) {
  const Layout layout(shapes);
  const std::vector<float> zeros(layout.size());
  State state{.parameters = zeros,
              .first_moments = zeros,
              .second_moments = zeros,
              .learning_rate = static_cast<float>(options.learning_rate),
              .normalizer = Normalizer::Identity(shapes.observations)};
  for (size_t i = 0; i < layout.tensors.size(); ++i) {
    const TensorPlace& place = layout.tensors[i];
    if (place.shape.size() != 2) continue;
    // A small last layer makes the first policy hold the default pose.
    const double gain = i + 2 == layout.log_std_index ? 0.1 : 1;
    const double bound = gain / std::sqrt(static_cast<double>(place.shape[1]));
    Random random =
        Random(options.seed).Fork(Purpose::kInitialWeights).Fork(Random::Label(place.name));
    for (float& weight : place.In(state.parameters))
      weight = static_cast<float>(random.Uniform(-bound, bound));
  }
  std::ranges::fill(layout.tensors[layout.log_std_index].In(state.parameters),
                    static_cast<float>(std::log(options.initial_std)));
  return state;
}

}  // namespace landfall::ppo
