#include "learner/ppo/state.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/base/random.h"
#include "learner/ppo/symmetry.h"

namespace landfall::ppo {

namespace {

// The length of a vector, and its mirror if the networks are symmetric.
struct Axis {
  int size;
  Mirror mirror;
};

Axis operator+(Axis first, const Axis& second) {
  first.size += second.size;
  first.mirror.Append(second.mirror);
  return first;
}

// Neighbours swap. An odd unit out is its own partner.
Axis Hidden(int width) {
  Axis axis{width};
  for (int i = 0; i < width; ++i) axis.mirror.Add(std::min(i ^ 1, width - 1), 1);
  return axis;
}

class LayoutBuilder {
 public:
  LayoutBuilder(bool is_symmetric, std::vector<TensorPlace>& tensors)
      : is_symmetric_(is_symmetric), tensors_(tensors) {}

  void AddVector(const std::string& name, const Axis& axis) {
    Add(name, {axis.size}, {1, Mirror::Identity(1)}, axis);
  }

  void AddLayer(const std::string& name, const Axis& inputs, const Axis& outputs) {
    Add(name + ".weight", {outputs.size, inputs.size}, outputs, inputs);
    AddVector(name + ".bias", outputs);
  }

  void AddNetwork(const std::string& name, Axis inputs, const std::vector<int>& widths,
                  const Axis& last) {
    for (size_t layer = 0; layer <= widths.size(); ++layer) {
      const Axis outputs = layer < widths.size() ? Hidden(widths[layer]) : last;
      AddLayer(name + "." + std::to_string(layer), std::exchange(inputs, outputs), outputs);
    }
  }

 private:
  void Add(const std::string& name, std::vector<int64_t> shape, const Axis& rows,
           const Axis& columns) {
    const int64_t offset = tensors_.empty() ? 0 : tensors_.back().offset + tensors_.back().size;
    tensors_.push_back({name, std::move(shape), offset, int64_t{rows.size} * columns.size,
                        is_symmetric_ ? rows.mirror : Mirror(),
                        is_symmetric_ ? columns.mirror : Mirror()});
  }

  bool is_symmetric_;
  std::vector<TensorPlace>& tensors_;
};

}  // namespace

Layout::Layout(const Shapes& shapes) {
  const Mirror& mirror = shapes.observation_mirror;
  LayoutBuilder builder(!mirror.empty(), tensors);
  Axis actions{shapes.actions, shapes.action_mirror};
  const auto part = [&mirror](int first, int count) {
    return Axis{count, mirror.Part(first, count)};
  };
  const int pixels = shapes.pixel_inputs();
  Axis inputs = part(pixels, shapes.encoding.DirectSize(shapes.actor_inputs));
  for (size_t i = 0; i < shapes.encoding.encoders.size(); ++i) {
    const policy::Encoder& encoder = shapes.encoding.encoders[i];
    int number = 0;
    encoder.ForEachLayer([&](const policy::Convolution& layer, const policy::ImageShape& image) {
      const int window = layer.WindowIn(image).size();
      builder.AddLayer("actor.encoder." + std::to_string(i) + "." + std::to_string(number),
                       number == 0 ? part(encoder.first_input, window) : Hidden(window),
                       Hidden(layer.channels));
      ++number;
    });
    inputs = inputs + Hidden(encoder.layers.back().channels);
  }
  gru_index = tensors.size();
  if (shapes.recurrent_width > 0) {
    const Axis memory = Hidden(shapes.recurrent_width);
    const Axis gates = memory + memory + memory;
    builder.AddLayer("actor.gru.from_inputs", inputs, gates);
    builder.AddLayer("actor.gru.from_memory", memory, gates);
    if (shapes.estimates > 0) builder.AddLayer("actor.estimator", memory, Hidden(shapes.estimates));
    inputs = inputs + (shapes.estimates > 0 ? Hidden(shapes.estimates) : memory);
  }
  first_layer_index = tensors.size();
  builder.AddNetwork("actor", inputs, shapes.actor_hidden, actions);
  log_std_index = tensors.size();
  // A width has no sign.
  std::ranges::fill(actions.mirror.signs, 1);
  builder.AddVector("log_std", actions);
  builder.AddNetwork("critic", part(pixels, shapes.observations - pixels), shapes.critic_hidden,
                     {1, Mirror::Identity(1)});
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
    // Averaging with the image halves the variance.
    const double bound = (place.rows.empty() ? 1 : std::numbers::sqrt2) * gain /
                         std::sqrt(static_cast<double>(place.shape[1]));
    Random random =
        Random(options.seed).Fork(Purpose::kInitialWeights).Fork(Random::Label(place.name));
    for (float& weight : place.In(state.parameters))
      weight = static_cast<float>(random.Uniform(-bound, bound));
  }
  Symmetrize(layout, state.parameters);
  std::ranges::fill(layout.tensors[layout.log_std_index].In(state.parameters),
                    static_cast<float>(std::log(options.initial_std)));
  return state;
}

}  // namespace landfall::ppo
