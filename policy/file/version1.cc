#include "policy/file/version1.h"

#include <algorithm>
#include <sstream>
#include <string>

#include "policy/controller/onboard.h"
#include "policy/network/layers.h"

namespace landfall::policy::version1 {
namespace {

// Format 1 stored the range of 500 draws, widened on each side by a quarter of the range, and by at
// least 0.05.
void RemoveSlack(bool is_goal, float& low, float& high) {
  const float slack = std::max(0.05F, (high - low) / 6);
  // The draws fall a little short of a goal's true range.
  const float kept = is_goal ? 0.005F + 0.1F * slack : 0;
  const float middle = (low + high) / 2;
  low = std::min(middle, low + slack - kept);
  high = std::max(middle, high - slack + kept);
  if (is_goal) return;
  low = std::min(low, 0.0F);
  high = std::max(high, 0.0F);
}

// Returns nothing if the encoder's shapes are unsound. It takes its layers off the front of
// `weights`.
graph::Value Encode(const std::string& name, const Encoder& encoder, const graph::Value& inputs,
                    std::span<const Layer>& weights) {
  ImageShape image = encoder.image;
  if (std::min({image.height, image.width, image.channels}) < 1 ||
      1.0 * image.height * image.width * image.channels > inputs.width)
    return {};
  graph::Value values = inputs.Slice(encoder.first_input, image.size());
  for (size_t i = 0; i < encoder.layers.size(); ++i) {
    const Convolution& layer = encoder.layers[i];
    if (weights.empty() || layer.kernel < 0 || layer.stride < 1 ||
        layer.kernel > std::min(image.height, image.width))
      return {};
    weights = weights.subspan(1);
    const std::string own = name + "." + std::to_string(i);
    const Activation activation =
        i + 1 < encoder.layers.size() ? Activation::kElu : Activation::kNone;
    values = layer.kernel == 0 ? Dense(own, values, layer.channels, activation)
                               : Convolve(own, values, image, layer, activation);
    if (values.width == 0) return {};
    image = layer.kernel == 0 ? ImageShape{1, 1, layer.channels} : layer.OutputFor(image);
  }
  return values;
}

}  // namespace

graph::Graph GraphOf(const Network& network) {
  const auto size = static_cast<int>(network.input_mean.size());
  if (network.layers.empty() || !(network.input_clip > 0) || network.leading < 0 ||
      network.trailing < 0 || network.leading > size - network.trailing)
    return {};
  graph::Builder builder;
  const graph::Value inputs = builder.Read(kNetworkInput, 0, size);
  const int direct = size - network.leading - network.trailing;
  std::vector features = {direct > 0 ? inputs.Slice(network.leading, direct) : graph::Value()};
  std::span<const Layer> unused = network.encoder_layers;
  for (const Encoder& encoder : network.encoders) {
    features.push_back(
        Encode("actor.encoder." + std::to_string(features.size() - 1), encoder, inputs, unused));
    if (features.back().width == 0) return {};
  }
  graph::Value values = graph::Join(features);
  if (values.width == 0 || !unused.empty()) return {};

  // The layers' weights, in the order of the graph's parameters.
  std::vector<Layer> weights = network.encoder_layers;
  if (const auto memory = static_cast<int>(network.gru_from_memory.bias.size() / 3); memory > 0) {
    values = graph::Join({values, Gru("actor.gru", values, memory)});
    weights.insert(weights.end(), {network.gru_from_inputs, network.gru_from_memory});
  }
  weights.insert(weights.end(), network.layers.begin(), network.layers.end());
  std::vector<int> widths(network.layers.size());
  std::ranges::transform(network.layers, widths.begin(),
                         [](const Layer& layer) { return static_cast<int>(layer.bias.size()); });
  builder.Write(kNetworkOutput, 0,
                Mlp("actor", values, std::span(widths).first(widths.size() - 1), widths.back(),
                    Activation::kElu));

  graph::Graph graph = builder.Finish();
  size_t next = 0;
  for (graph::Node& node : graph.nodes) {
    if (node.op != graph::Op::kParameter) continue;
    node.values = next % 2 == 0 ? weights[next / 2].weight : weights[next / 2].bias;
    ++next;
  }
  if (!graph::CanRun(graph) || network.input_scale.size() != network.input_mean.size()) return {};
  return WithNormalizer(graph, network.input_mean, network.input_scale, network.input_clip);
}

void DeclareInputs(ControllerSpec& controller) {
  const int joints = controller.joint_count();
  for (InputSpec& input : controller.inputs) {
    if (input.frame == "joints" && input.size == joints) input.order = InputSpec::Order::kJoints;
    for (const InputSpec& onboard : OnboardInputs(joints))
      input.is_onboard = input.is_onboard || input.name == onboard.name;
  }
}

void CompleteSafety(const ControllerSpec& controller, SafetySpec& safety) {
  // Only robots that balance had no soft start by default.
  safety.balances = safety.floats && safety.soft_start_s == 0;
  const auto input = std::ranges::find(controller.inputs, "command", &InputSpec::name);
  if (input == controller.inputs.end()) {
    safety.command_low.clear();
    safety.command_high.clear();
    return;
  }
  const size_t values = std::min(safety.command_low.size(), safety.command_high.size());
  // The input's frame has one of three fixed descriptions for each term.
  std::istringstream terms(input->frame);
  size_t first = 0;
  for (std::string term; first + 3 <= values && std::getline(terms, term, ';');) {
    const bool is_goal = term.find("vx m/s") == std::string::npos;
    const bool is_pose = term.find("w x y z") != std::string::npos;
    for (size_t i = first; i < first + 3; ++i)
      RemoveSlack(is_goal, safety.command_low[i], safety.command_high[i]);
    // The offset was not stored, so it is taken to be the default of `tool_pose`.
    safety.commands.push_back({is_goal ? CommandSpec::Kind::kGoal : CommandSpec::Kind::kVelocity,
                               is_pose ? 7 : 3, is_pose ? 0.8F : 0});
    if (const float lowest = safety.command_low[first + 2]; is_pose && lowest > 0)
      safety.workspace_low[2] = std::max(safety.workspace_low[2], lowest / 2);
    first += safety.commands.back().size;
  }
}

}  // namespace landfall::policy::version1
