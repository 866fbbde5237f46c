#include "learner/ppo/state.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "common/base/random.h"
#include "learner/ppo/symmetry.h"

namespace landfall::ppo {

namespace {

using policy::graph::Node;
using policy::graph::Op;

// Neighbouring hidden units are mirror partners. An odd unit out is its own.
Mirror HiddenMirror(int width) {
  Mirror mirror;
  for (int i = 0; i < width; ++i) mirror.Add(std::min(i ^ 1, width - 1), 1);
  return mirror;
}

// Gives each of a network's parameters the mirrors of its rows and its columns, by following the
// observation's mirror through the graph.
class MirrorFinder {
 public:
  MirrorFinder(const policy::graph::Graph& network, const Mirror& input_mirror,
               const Mirror& output_mirror)
      : rows(network.nodes.size(), Mirror::Identity(1)), columns(network.nodes.size()) {
    const int last =
        std::ranges::find(network.outputs, policy::kNetworkOutput, &policy::graph::Output::port)
            ->node;
    for (int i = 0; i < std::ssize(network.nodes); ++i) {
      const Node& node = network.nodes[i];
      const std::vector<int>& operands = node.operands;
      // A layer's outputs are mirrored as hidden units, and so is everything computed from them.
      Mirror own = i == last ? output_mirror : HiddenMirror(node.width);
      if (node.op == Op::kInput && node.port == policy::kNetworkInput)
        own = input_mirror.Part(node.start, node.width);
      if (node.op == Op::kConcat) {
        own = {};
        for (const int part : operands) own.Append(columns[part]);
      }
      if (node.op == Op::kDense) Tie(operands[1], operands[2], columns[operands[0]], own);
      if (node.op == Op::kGru) {
        Mirror gates;
        for (int gate = 0; gate < 3; ++gate) gates.Append(own);
        Tie(operands[2], operands[3], columns[operands[0]], gates);
        Tie(operands[4], operands[5], own, gates);
      }
      columns[i] = std::move(own);
    }
  }

  // The mirrors of each node's rows and columns. A vector is one row.
  std::vector<Mirror> rows;
  std::vector<Mirror> columns;

 private:
  void Tie(int weight, int bias, const Mirror& inputs, const Mirror& outputs) {
    columns[weight] = inputs;
    rows[weight] = columns[bias] = outputs;
  }
};

void AddTensor(TensorPlace place, std::vector<TensorPlace>& tensors) {
  place.offset = tensors.empty() ? 0 : tensors.back().offset + tensors.back().size;
  tensors.push_back(std::move(place));
}

void AddParameters(const policy::graph::Graph& network, const Mirror& input_mirror,
                   const Mirror& output_mirror, std::vector<TensorPlace>& tensors) {
  const std::optional<MirrorFinder> mirrors =
      input_mirror.empty() ? std::nullopt
                           : std::optional(MirrorFinder(network, input_mirror, output_mirror));
  for (size_t i = 0; i < network.nodes.size(); ++i) {
    const Node& node = network.nodes[i];
    if (node.op != Op::kParameter) continue;
    AddTensor({.name = node.name,
               .shape = node.rows > 0 ? std::vector<int64_t>{node.rows, node.width}
                                      : std::vector<int64_t>{node.width},
               .size = node.size(),
               .rows = mirrors ? mirrors->rows[i] : Mirror(),
               .columns = mirrors ? mirrors->columns[i] : Mirror()},
              tensors);
  }
}

}  // namespace

Layout::Layout(const Shapes& shapes) {
  AddParameters(shapes.actor, shapes.observation_mirror, shapes.action_mirror, tensors);
  log_std_index = tensors.size();
  TensorPlace log_std{.name = "log_std", .shape = {shapes.actions()}, .size = shapes.actions()};
  if (!shapes.observation_mirror.empty()) {
    log_std.rows = Mirror::Identity(1);
    log_std.columns = shapes.action_mirror;
    // A standard deviation has no sign.
    std::ranges::fill(log_std.columns.signs, 1);
  }
  AddTensor(log_std, tensors);
  AddParameters(shapes.critic, shapes.observation_mirror, Mirror::Identity(1), tensors);
}

policy::graph::Graph TrainedActor(const Shapes& shapes, const State& state) {
  policy::graph::Graph actor = shapes.actor;
  auto next = state.parameters.begin();
  for (Node& node : actor.nodes) {
    if (node.op != Op::kParameter) continue;
    node.values.assign(next, next + node.size());
    next += node.size();
  }
  const std::vector<float> means = state.normalizer.Means();
  const std::vector<float> scales = state.normalizer.Scales();
  return policy::WithNormalizer(actor, std::span(means).first(shapes.actor_inputs),
                                std::span(scales).first(shapes.actor_inputs), shapes.input_clip);
}

State InitialState(const Shapes& shapes, const Options& options) {
  const Layout layout(shapes);
  const std::vector<float> zeros(layout.size());
  State state{.parameters = zeros,
              .first_moments = zeros,
              .second_moments = zeros,
              .learning_rate = static_cast<float>(options.learning_rate),
              .normalizer = Normalizer::Identity(shapes.observations),
              .gradient_exponents = std::vector<int32_t>(layout.tensors.size())};
  for (size_t i = 0; i < layout.tensors.size(); ++i) {
    const TensorPlace& place = layout.tensors[i];
    if (place.shape.size() != 2) continue;
    // A small last layer makes the first policy hold the default pose.
    const double gain = i + 2 == layout.log_std_index ? 0.1 : 1;
    // Averaging with the mirror image halves the variance.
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
