#include "transfer/import/onnx_mlp.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "transfer/import/onnx_tensor.h"

namespace landfall::transfer {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Node = onnx::NodeProto;
using policy::Activation;

constexpr size_t kLargestOnnxBytes = size_t{512} << 20;
constexpr size_t kMostNodes = 256;
constexpr int64_t kMostInputs = 1 << 16;

const onnx::AttributeProto* AttributeOf(const Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? nullptr : &*found;
}

double NumberOf(const Node& node, std::string_view name, double otherwise) {
  const onnx::AttributeProto* attribute = AttributeOf(node, name);
  if (attribute == nullptr) return otherwise;
  return attribute->has_f() ? attribute->f() : static_cast<double>(attribute->i());
}

absl::Status NodeError(const Node& node, std::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("the ", PrintableText(node.op_type(), 40), " node ",
                   Quoted(node.name().empty() ? node.output(0) : node.name()), " ", problem));
}

// The nodes that the graph's first output depends on, in the graph's order.
std::vector<const Node*> NodesOfFirstOutput(const onnx::GraphProto& graph) {
  std::set<std::string_view> needed = {graph.output(0).name()};
  std::vector<const Node*> nodes;
  for (const Node& node : std::views::reverse(graph.node())) {
    if (std::ranges::none_of(node.output(), [&](const auto& out) { return needed.contains(out); }))
      continue;
    needed.insert(node.input().begin(), node.input().end());
    nodes.push_back(&node);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

// Follows the observation through the graph, node by node.
class ChainReader {
 public:
  ChainReader(const onnx::GraphProto& graph, std::filesystem::path folder)
      : graph_(graph), folder_(std::move(folder)) {}

  absl::StatusOr<std::vector<OnnxMlp::Layer>> Read() {
    const std::vector<const Node*> nodes = NodesOfFirstOutput(graph_);
    if (nodes.size() > kMostNodes)
      return absl::InvalidArgumentError(
          absl::StrCat("the graph has ", nodes.size(), " nodes; the limit is ", kMostNodes));
    // What makes a graph unsupported is best named by its operator, before any shape is looked at.
    for (const Node* node : nodes) ABSL_RETURN_IF_ERROR(CheckSupported(*node));
    ABSL_RETURN_IF_ERROR(ReadInputs(nodes));
    for (const Node* node : nodes) ABSL_RETURN_IF_ERROR(Take(*node));
    if (layers_.empty() || graph_.output(0).name() != current_)
      return absl::InvalidArgumentError("the first output is not that of a chain of dense layers");
    if (!scale_.isOnes(0) || !shift_.isZero(0))
      return absl::InvalidArgumentError(
          "the output is scaled or shifted after its last activation; export the policy without "
          "that, and state it as control.action_scale and robot.default_pose");
    return std::move(layers_);
  }

 private:
  using Handler = absl::Status (ChainReader::*)(const Node&);

  static Handler HandlerOf(const Node& node) {
    static const std::map<std::string_view, Handler> kHandlers = {
        {"Add", &ChainReader::Arithmetic}, {"Sub", &ChainReader::Arithmetic},
        {"Mul", &ChainReader::Arithmetic}, {"Div", &ChainReader::Arithmetic},
        {"Gemm", &ChainReader::Dense},     {"MatMul", &ChainReader::Dense},
        {"Elu", &ChainReader::Activate},   {"Relu", &ChainReader::Activate},
        {"Tanh", &ChainReader::Activate},  {"Swish", &ChainReader::Activate},
        {"Sigmoid", &ChainReader::Gate},   {"Split", &ChainReader::Split},
        {"Slice", &ChainReader::Slice},    {"Identity", &ChainReader::Pass},
        {"Flatten", &ChainReader::Pass},   {"Squeeze", &ChainReader::Pass},
        {"Unsqueeze", &ChainReader::Pass}};
    const auto found = kHandlers.find(node.op_type());
    return found == kHandlers.end() ? nullptr : found->second;
  }

  static absl::Status CheckSupported(const Node& node) {
    if (HandlerOf(node) != nullptr || node.op_type() == "Constant" || node.op_type() == "Transpose")
      return absl::OkStatus();
    if (node.op_type() == "Clip")
      return NodeError(node,
                       "is not supported. Export the network without it; a clip of the actions "
                       "belongs in the experiment's control.action_clip");
    return NodeError(
        node,
        "is not supported. A policy must be an MLP with no recurrence: a normaliser, and dense "
        "layers with ELU, ReLU, SiLU or tanh");
  }

  absl::Status ReadInputs(const std::vector<const Node*>& nodes) {
    std::set<std::string_view> read;
    for (const Node* node : nodes) read.insert(node->input().begin(), node->input().end());
    for (const onnx::TensorProto& tensor : graph_.initializer()) {
      if (!read.contains(tensor.name())) continue;
      ABSL_RETURN_IF_ERROR(Keep(tensor.name(), ReadOnnxTensor(tensor, folder_)));
    }
    for (const onnx::ValueInfoProto& input : graph_.input()) {
      if (!read.contains(input.name()) || constants_.contains(input.name())) continue;
      if (!current_.empty())
        return absl::InvalidArgumentError("the actions depend on the inputs " + Quoted(current_) +
                                          " and " + Quoted(input.name()) +
                                          "; a policy must have one input");
      const auto& sizes = input.type().tensor_type().shape().dim();
      const int64_t width = sizes.empty() ? 0 : sizes.rbegin()->dim_value();
      if (sizes.size() > 2 || width < 1 || width > kMostInputs)
        return absl::InvalidArgumentError(absl::StrCat(
            "the input ", Quoted(input.name()),
            " must have the shape [N] or [batch, N], with an N from 1 to ", kMostInputs));
      current_ = input.name();
      Restart(width);
    }
    return absl::OkStatus();
  }

  // The constants are limited in all, because many of them can name the same external data.
  absl::Status Keep(const std::string& name, absl::StatusOr<MatrixXd> values) {
    ABSL_RETURN_IF_ERROR(values.status());
    kept_bytes_ += values->size() * sizeof(float);
    if (kept_bytes_ > kLargestOnnxBytes)
      return absl::InvalidArgumentError(
          absl::StrCat("the weights are over the limit of ", kLargestOnnxBytes >> 20, " MiB"));
    constants_[name] = *std::move(values);
    return absl::OkStatus();
  }

  [[nodiscard]] const MatrixXd* Constant(const Node& node, int operand) const {
    const auto found =
        operand < node.input_size() ? constants_.find(node.input(operand)) : constants_.end();
    return found == constants_.end() ? nullptr : &found->second;
  }

  absl::Status Take(const Node& node) {
    if (std::ranges::all_of(node.input(),
                            [this](const auto& in) { return constants_.contains(in); }))
      return Keep(node.output(0), Folded(node));
    const Handler handler = HandlerOf(node);
    const bool commutes = node.op_type() == "Add" || node.op_type() == "Mul";
    if (handler == nullptr ||
        (node.input(0) != current_ && !(commutes && *node.input().rbegin() == current_)))
      return NodeError(node, "is not part of one chain from the input to the first output");
    ABSL_RETURN_IF_ERROR((this->*handler)(node));
    if (handler != &ChainReader::Gate) current_ = node.output(0);
    return absl::OkStatus();
  }

  // An exporter leaves some arithmetic on constants, such as a deviation plus an epsilon.
  [[nodiscard]] absl::StatusOr<MatrixXd> Folded(const Node& node) const {
    const std::string& op = node.op_type();
    const MatrixXd* first = Constant(node, 0);
    const MatrixXd* second = Constant(node, 1);
    if (const auto* value = AttributeOf(node, "value"); op == "Constant" && value != nullptr)
      return ReadOnnxTensor(value->t(), folder_);
    if (first != nullptr && HandlerOf(node) == &ChainReader::Pass) return *first;
    if (first != nullptr && op == "Transpose") return MatrixXd(first->transpose());
    if (op == "Add" && second != nullptr && second->size() == 1)
      return MatrixXd(first->array() + second->value());
    return NodeError(node,
                     "computes with constants alone; export the policy with constant folding");
  }

  void Restart(int64_t width) {
    scale_ = VectorXd::Ones(width);
    shift_ = VectorXd::Zero(width);
  }

  [[nodiscard]] bool is_after_linear_layer() const {
    return !layers_.empty() && layers_.back().activation == Activation::kNone;
  }

  // One value for each of the current ones, from a row of that many or from a single value.
  [[nodiscard]] absl::StatusOr<VectorXd> Broadcast(const Node& node, const MatrixXd* values) const {
    if (values == nullptr)
      return NodeError(node, "joins two branches, and a policy must be a chain");
    if (values->size() == 1) return VectorXd::Constant(scale_.size(), values->value());
    if (values->rows() == 1 && values->cols() == scale_.size()) return values->transpose();
    return NodeError(node, absl::StrCat("has a constant of ", values->rows(), " by ",
                                        values->cols(), " for ", scale_.size(), " values"));
  }

  absl::Status Arithmetic(const Node& node) {
    const std::string& op = node.op_type();
    const int other = node.input(0) == current_ ? 1 : 0;
    if (op == "Mul" && other < node.input_size() && node.input(other) == gate_ &&
        gated_ == current_)
      return SetActivation(node, Activation::kSilu);
    ABSL_ASSIGN_OR_RETURN(VectorXd values, Broadcast(node, Constant(node, other)));
    if (op == "Sub") values = -values;
    if (op == "Div") values = values.cwiseInverse();
    if (!values.allFinite()) return NodeError(node, "divides by 0");
    const bool multiplies = op == "Mul" || op == "Div";
    VectorXd& shift = is_after_linear_layer() ? layers_.back().bias : shift_;
    shift = multiplies ? VectorXd(shift.cwiseProduct(values)) : VectorXd(shift + values);
    if (multiplies && is_after_linear_layer()) {
      layers_.back().weight = values.asDiagonal() * layers_.back().weight;
    } else if (multiplies) {
      scale_ = scale_.cwiseProduct(values);
    }
    return absl::OkStatus();
  }

  absl::Status Dense(const Node& node) {
    const MatrixXd* given = Constant(node, 1);
    if (given == nullptr || NumberOf(node, "transA", 0) != 0)
      return NodeError(node, "must multiply the values by a constant matrix");
    if (is_after_linear_layer()) return NodeError(node, "follows a layer that has no activation");
    const MatrixXd weight =
        NumberOf(node, "alpha", 1) *
        (NumberOf(node, "transB", 0) != 0 ? *given : MatrixXd(given->transpose()));
    if (weight.cols() != scale_.size())
      return NodeError(node,
                       absl::StrCat("takes ", weight.cols(), " values, and gets ", scale_.size()));
    layers_.push_back({weight * scale_.asDiagonal(), weight * shift_});
    Restart(weight.rows());
    if (node.input_size() < 3 || node.input(2).empty()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const VectorXd bias, Broadcast(node, Constant(node, 2)));
    layers_.back().bias += NumberOf(node, "beta", 1) * bias;
    return absl::OkStatus();
  }

  absl::Status SetActivation(const Node& node, Activation activation) {
    if (!is_after_linear_layer()) return NodeError(node, "does not follow a dense layer");
    layers_.back().activation = activation;
    return absl::OkStatus();
  }

  absl::Status Activate(const Node& node) {
    if (NumberOf(node, "alpha", 1) != 1) return NodeError(node, "must have an alpha of 1");
    const std::string& op = node.op_type();
    if (op == "Elu") return SetActivation(node, Activation::kElu);
    if (op == "Relu") return SetActivation(node, Activation::kRelu);
    return SetActivation(node, op == "Tanh" ? Activation::kTanh : Activation::kSilu);
  }

  // Most exporters write SiLU as x times the sigmoid of x.
  absl::Status Gate(const Node& node) {
    gated_ = current_;
    gate_ = node.output(0);
    return absl::OkStatus();
  }

  // A policy from Brax computes its means and then its deviations in one layer.
  absl::Status KeepFirstValues(const Node& node, double axis, double count) {
    if (layers_.empty() || (axis != 1 && axis != -1) || count < 1)
      return NodeError(node, "must take the first values of a dense layer");
    const auto kept = static_cast<int64_t>(std::min(count, static_cast<double>(scale_.size())));
    OnnxMlp::Layer& layer = layers_.back();
    layer.weight.conservativeResize(kept, Eigen::NoChange);
    for (VectorXd* values : {&layer.bias, &scale_, &shift_}) values->conservativeResize(kept);
    return absl::OkStatus();
  }

  absl::Status Split(const Node& node) {
    double count = std::ceil(static_cast<double>(scale_.size()) / node.output_size());
    if (const MatrixXd* sizes = Constant(node, 1)) count = (*sizes)(0);
    if (const auto* sizes = AttributeOf(node, "split"); sizes != nullptr && sizes->ints_size() > 0)
      count = static_cast<double>(sizes->ints(0));
    return KeepFirstValues(node, NumberOf(node, "axis", 0), count);
  }

  absl::Status Slice(const Node& node) {
    const auto single = [&](int operand, double otherwise) {
      const MatrixXd* values = Constant(node, operand);
      if (values == nullptr) return otherwise;
      return values->size() == 1 ? values->value() : std::nan("");
    };
    const bool is_start = single(1, -1) == 0 && single(4, 1) == 1 && !std::isnan(single(2, 0));
    return KeepFirstValues(node, single(3, 0), is_start ? single(2, 0) : 0);
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is a Handler.
  absl::Status Pass(const Node& /*node*/) { return absl::OkStatus(); }

  const onnx::GraphProto& graph_;
  std::filesystem::path folder_;
  std::map<std::string, MatrixXd> constants_;
  size_t kept_bytes_ = 0;
  std::vector<OnnxMlp::Layer> layers_;
  // The name of the value that the chain has reached. It is `scale_` times the output of the last
  // layer, or of the input, plus `shift_`.
  std::string current_;
  VectorXd scale_;
  VectorXd shift_;
  // The names of the last sigmoid's output and input.
  std::string gate_;
  std::string gated_;
};

}  // namespace

absl::StatusOr<OnnxMlp> ReadOnnxMlp(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> bytes = ReadFile(file, kLargestOnnxBytes);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  onnx::ModelProto model;
  if (!model.ParseFromString(*bytes) || model.graph().output().empty())
    return absl::InvalidArgumentError(file.string() + " is not an ONNX model, or is cut short");
  auto layers = ChainReader(model.graph(), file.parent_path()).Read();
  if (!layers.ok())
    return absl::InvalidArgumentError(absl::StrCat(file.string(), ": ", layers.status().message()));
  OnnxMlp mlp{*std::move(layers)};
  for (const onnx::StringStringEntryProto& entry : model.metadata_props())
    mlp.metadata[entry.key()] = entry.value();
  return mlp;
}

}  // namespace landfall::transfer
