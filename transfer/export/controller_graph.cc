#include "transfer/export/controller_graph.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <optional>

#include "policy/controller/chain.h"
#include "transfer/export/kinematics_graph.h"

namespace landfall::transfer {
namespace {

using graph::Tensor;
using policy::FeatureSpec;
using policy::JointSpec;
using policy::StepSpec;
using Kind = FeatureSpec::Kind;
using Mode = JointSpec::Mode;

constexpr float kNoLimit = std::numeric_limits<float>::max();

// Follows Controller and Observer step for step, and a test holds it to them.
class Builder {
 public:
  explicit Builder(const policy::ControllerSpec& spec)
      : spec_(spec), state_(graph_.Input("state", 1)) {
    for (const policy::InputSpec& input : spec.inputs)
      inputs_.push_back(graph_.Input(input.name, input.size));
    has_begun_ = Remember(1, [this] { return Like(state_, 1); });
  }

  Tensor Observe() {
    const int outputs = static_cast<int>(spec_.joints.size());
    if (IsShaped()) shaped_ = Remember(outputs, [this] { return shaped_; });
    if (spec_.joint_input >= 0 && !spec_.tool.links.empty())
      tool_ = graph::Chain(spec_.tool, inputs_[spec_.joint_input]).tool();
    if (spec_.steps.space != StepSpec::Space::kNone) {
      measured_ = inputs_[spec_.joint_input];
      if (measured_.width < outputs)
        measured_ = graph::Join(
            {measured_, graph_.Constant(std::vector<float>(outputs - measured_.width))});
      // Steps start from wherever the robot is.
      stepped_ = Choose(has_begun_, Remember(outputs, [this] { return stepped_; }), measured_);
      if (IsShaped())
        shaped_ = Choose(has_begun_, shaped_, (measured_ - Neutral()) * HasMode(Mode::kPosition));
      target_chain_.emplace(spec_.tool, stepped_);
    }
    std::vector<Tensor> features(spec_.features.size());
    std::ranges::transform(spec_.features, features.begin(), [this](const FeatureSpec& feature) {
      return WithHistory(Feature(feature), feature.frames);
    });
    return graph::Join(features);
  }

  Tensor Infer(const policy::NetworkWeights& network, const Tensor& observation) {
    Tensor values = Within(
        (observation - graph_.Constant(network.input_mean)) * graph_.Constant(network.input_scale),
        network.input_clip);
    if (network.encoding != policy::Encoding()) values = Encode(network, values);
    if (network.gru.width() > 0) values = graph::Join({values, Recur(network.gru, values)});
    for (const policy::LayerWeights& layer : network.layers) {
      values = graph_.Dense(values, layer.weight, layer.bias);
      if (&layer != &network.layers.back()) values = Apply("Elu", values);
    }
    return values;
  }

  Tensor Act(const Tensor& raw_action) {
    action_ = Within(raw_action, spec_.action_clip);
    const StepSpec& steps = spec_.steps;
    std::vector<int> action_of;
    std::vector<float> scales;
    std::vector<float> takes_steps;
    int next_action = steps.tool_actions();
    for (int i = 0; i < std::ssize(spec_.joints); ++i) {
      const JointSpec& joint = spec_.joints[i];
      const bool has_action = !spec_.IsMovedByTool(i) && !joint.is_held;
      action_of.push_back(has_action ? next_action++ : 0);
      scales.push_back(has_action ? joint.action_scale : 0);
      const bool is_stepped =
          has_action && steps.space == StepSpec::Space::kJoints && joint.mode == Mode::kPosition;
      takes_steps.push_back(spec_.IsMovedByTool(i) || is_stepped ? 1 : 0);
    }
    const Tensor scaled = action_.Pick(action_of) * graph_.Constant(scales);
    Tensor targets = Neutral() + scaled;
    if (steps.space != StepSpec::Space::kNone) {
      const Tensor reached =
          stepped_ + (steps.space == StepSpec::Space::kTool ? ToolStep() + scaled : scaled);
      targets =
          Choose(graph_.Constant(takes_steps),
                 Clamp(reached, measured_ + -steps.max_lead, measured_ + steps.max_lead), targets);
    }
    stepped_ = WithinLimits(targets);
    if (!IsShaped()) return stepped_;
    const Tensor most = ByJoint([this](const JointSpec& joint) {
      return joint.mode == Mode::kPosition ? joint.speed_limit * period_s() : kNoLimit;
    });
    shaped_ = shaped_ + Clamp(ByJoint([](const JointSpec& joint) { return 1 - joint.smoothing; }) *
                                  (stepped_ - Neutral() - shaped_),
                              most * -1, most);
    return WithinLimits(Neutral() + shaped_);
  }

  OnnxModel Finish(const Tensor& targets, const std::vector<OutputSpec>& outputs,
                   const std::string& weights_sha256) {
    const int joints = static_cast<int>(std::ranges::count_if(
        spec_.joints, [](const JointSpec& joint) { return joint.mode != Mode::kControl; }));
    for (const OutputSpec& output : outputs) {
      const Tensor idle = ByJoint([&output](const JointSpec& joint) {
        return output.mode == Mode::kPosition ? joint.default_position : 0;
      });
      const Tensor all = Choose(HasMode(output.mode), targets, idle);
      graph_.Output(output.name, output.mode == Mode::kControl
                                     ? all.Slice(joints, all.width - joints)
                                     : all.Slice(0, joints));
    }
    std::vector<Tensor> next(next_state_.size());
    std::ranges::transform(next_state_, next.begin(), [](const auto& part) { return part(); });
    graph_.Output("next_state", graph::Join(next));
    graph_.Input("state", state_size_);
    return {graph_.Serialize(weights_sha256), state_size_};
  }

 private:
  [[nodiscard]] float period_s() const { return static_cast<float>(spec_.period_s); }
  [[nodiscard]] bool IsShaped() const {
    return std::ranges::any_of(spec_.joints, &JointSpec::is_shaped);
  }
  [[nodiscard]] int LinkOf(int joint) const {
    return static_cast<int>(
        std::ranges::find(spec_.tool.links, joint, &policy::ToolSpec::Link::joint) -
        spec_.tool.links.begin());
  }

  // A further part of the state. `next` is called once the step is built.
  Tensor Remember(int width, std::function<Tensor()> next) {
    next_state_.push_back(std::move(next));
    return state_.Slice(std::exchange(state_size_, state_size_ + width), width);
  }

  Tensor Encode(const policy::NetworkWeights& network, const Tensor& normalized) {
    const policy::Encoding& encoding = network.encoding;
    std::vector<Tensor> features;
    if (const int direct = encoding.DirectSize(normalized.width); direct > 0)
      features.push_back(normalized.Slice(encoding.leading, direct));
    const policy::LayerWeights* weights = network.encoder_layers.data();
    for (const policy::Encoder& encoder : encoding.encoders) {
      Tensor& values =
          features.emplace_back(normalized.Slice(encoder.first_input, encoder.image.size()));
      encoder.ForEachLayer([&](const policy::Convolution& layer, const policy::ImageShape& image) {
        values = graph_.Convolve(values, image, layer, weights->weight, weights->bias);
        if (&layer != &encoder.layers.back()) values = Apply("Elu", values);
        ++weights;
      });
    }
    return graph::Join(features);
  }

  // Gives the next memory.
  Tensor Recur(const policy::GruWeights& gru, const Tensor& inputs) {
    const int width = gru.width();
    const Tensor memory = Remember(width, {});
    const Tensor x = graph_.Dense(inputs, gru.from_inputs.weight, gru.from_inputs.bias);
    const Tensor m = graph_.Dense(memory, gru.from_memory.weight, gru.from_memory.bias);
    const Tensor gates = Apply("Sigmoid", (x + m).Slice(0, 2 * width));
    const Tensor news = Apply(
        "Tanh", x.Slice(2 * width, width) + gates.Slice(0, width) * m.Slice(2 * width, width));
    Tensor next = news + gates.Slice(width, width) * (memory - news);
    next_state_.back() = [next] { return next; };
    return next;
  }

  // Not every ONNX runtime takes infinities.
  Tensor ByJoint(const std::function<float(const JointSpec&)>& value) {
    std::vector<float> values(spec_.joints.size());
    std::ranges::transform(spec_.joints, values.begin(), [&value](const JointSpec& joint) {
      return std::clamp(value(joint), -kNoLimit, kNoLimit);
    });
    return graph_.Constant(values);
  }
  Tensor Neutral() { return ByJoint(&JointSpec::neutral_target); }
  Tensor HasMode(Mode mode) {
    return ByJoint([mode](const JointSpec& joint) { return joint.mode == mode ? 1.0F : 0.0F; });
  }
  Tensor WithinLimits(const Tensor& targets) {
    return Clamp(targets,
                 ByJoint([](const JointSpec& joint) { return joint.target_range().first; }),
                 ByJoint([](const JointSpec& joint) { return joint.target_range().second; }));
  }

  graph::Pose PoseOf(int place) {
    if (place == FeatureSpec::kTool) return tool_;
    if (place == FeatureSpec::kToolTarget && target_chain_) return target_chain_->tool();
    graph::Pose pose = ConstantPose(graph_, {});
    if (place < 0) return pose;
    const Tensor& values = inputs_[place];
    if (values.width != 4) pose.position = values.Slice(0, 3);
    if (values.width == 3) return pose;
    const Tensor turn = values.Slice(values.width - 4, 4);
    pose.orientation = turn / Apply("Sqrt", Dot(turn, turn) + 1e-12F);
    return pose;
  }

  Tensor Clock(const FeatureSpec& feature) {
    const int at = state_size_;
    const Tensor cycles = Remember(1, [this, at, advance = feature.frequency_hz * period_s()] {
      const Tensor next = state_[at] + advance;
      return next - Apply("Floor", next);
    });
    const Tensor angle = cycles * (2 * std::numbers::pi_v<float>);
    Tensor clock = graph::Join({Apply("Sin", angle), Apply("Cos", angle)});
    if (feature.kind == Kind::kClock) return clock;
    return Choose(graph_.Reduce("ReduceMax", Apply("Abs", inputs_[feature.input])), clock,
                  Like(clock, 0));
  }

  Tensor Feature(const FeatureSpec& feature) {
    const auto picked = [&feature](const Tensor& all) {
      return feature.picks.empty() ? all : all.Pick(feature.picks);
    };
    switch (feature.kind) {
      case Kind::kInput:
        return feature.offset.empty()
                   ? picked(inputs_[feature.input])
                   : picked(inputs_[feature.input]) - graph_.Constant(feature.offset);
      case Kind::kGravity:
        return Rotated(
            PoseOf(feature.input).orientation * graph_.Constant(policy::Quaternion{1, -1, -1, -1}),
            graph_.Constant(policy::Vector{0, 0, -1}));
      case Kind::kLastAction:
        return Remember(spec_.action_size(), [this] { return action_; });
      case Kind::kClock:
      case Kind::kRestingClock:
        return Clock(feature);
      case Kind::kLead:
        return picked((stepped_ - measured_).Slice(0, inputs_[spec_.joint_input].width));
      case Kind::kAxes: {
        const Tensor turn = PoseOf(feature.input).orientation;
        return graph::Join({Rotated(turn, graph_.Constant(policy::Vector{1, 0, 0})),
                            Rotated(turn, graph_.Constant(policy::Vector{0, 1, 0}))});
      }
      case Kind::kOffset:
      case Kind::kTurn:
        break;
    }
    const graph::Pose from = PoseOf(feature.other);
    const graph::Pose to = PoseOf(feature.input);
    Tensor way = feature.kind == Kind::kOffset ? to.position - from.position
                                               : Turn(from.orientation, to.orientation);
    if (feature.knee > 0) way = way / (Length(way) + feature.knee);
    return way;
  }

  Tensor WithHistory(const Tensor& newest, int frames) {
    if (frames == 1) return newest;
    const int kept = (frames - 1) * newest.width;
    const Tensor earlier =
        Choose(has_begun_, Remember(kept, {}), graph::Join(std::vector(frames - 1, newest)));
    Tensor all = graph::Join({newest, earlier});
    next_state_.back() = [all, kept] { return all.Slice(0, kept); };
    return all;
  }

  // By joint.
  Tensor ToolStep() {
    const StepSpec& steps = spec_.steps;
    const graph::Chain& chain =
        target_chain_.value();  // NOLINT(bugprone-unchecked-optional-access): Observe made it.
    std::vector<float> default_pose(spec_.joints.size());
    std::ranges::transform(spec_.joints, default_pose.begin(), &JointSpec::default_position);
    Tensor motion = action_.Slice(0, 3) * steps.tool_step_m;
    if (steps.rotation == StepSpec::Rotation::kSteps)
      motion = graph::Join({motion, action_.Slice(3, 3) * steps.tool_step_rad});
    if (steps.rotation == StepSpec::Rotation::kHeld) {
      const Tensor held =
          graph_.Constant(policy::Chain(spec_.tool, default_pose).tool().orientation);
      motion =
          graph::Join({motion, Within(Turn(chain.tool().orientation, held), steps.tool_step_rad)});
    }
    std::vector<int> joints(spec_.tool.links.size());
    std::ranges::transform(spec_.tool.links, joints.begin(), &policy::ToolSpec::Link::joint);
    const float posture = std::ssize(joints) > motion.width ? policy::kPostureRate * period_s() : 0;
    const Tensor change = chain.Solve(
        motion, steps.damping, (graph_.Constant(default_pose) - stepped_).Pick(joints) * posture);
    const Tensor most = ByJoint([this](const JointSpec& joint) {
                          return joint.speed_limit * period_s();
                        }).Pick(joints);
    const Tensor excess =
        Apply("Max", graph_.Reduce("ReduceMax", Apply("Abs", change) / most), Like(most, 1));
    std::vector<int> links(spec_.joints.size());
    for (int i = 0; i < std::ssize(links); ++i) links[i] = LinkOf(i);
    return graph::Join({change / excess, Like(change, 0)}).Pick(links);
  }

  const policy::ControllerSpec& spec_;
  graph::Graph graph_;
  Tensor state_;
  int state_size_ = 0;
  std::vector<std::function<Tensor()>> next_state_;
  std::vector<Tensor> inputs_;
  Tensor has_begun_;
  Tensor action_;
  // These three are by joint, as in Controller's memory.
  Tensor shaped_;
  Tensor stepped_;
  Tensor measured_;
  graph::Pose tool_;
  std::optional<graph::Chain> target_chain_;
};

}  // namespace

OnnxModel BuildOnnx(const policy::Policy& policy, const std::vector<OutputSpec>& outputs,
                    const std::string& weights_sha256) {
  Builder builder(policy.controller);
  const Tensor action = builder.Infer(policy.actor, builder.Observe());
  return builder.Finish(builder.Act(action), outputs, weights_sha256);
}

}  // namespace landfall::transfer
