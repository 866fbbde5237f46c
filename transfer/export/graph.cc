#include "transfer/export/graph.h"

#include <onnx/onnx_pb.h>
#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/base/version.h"

namespace landfall::transfer::graph {
namespace {

// Old enough for the ONNX Runtime and TensorRT of robots' computers.
constexpr int kOperatorSet = 13;
constexpr int kIrVersion = 7;

void Describe(const std::string& name, int width, onnx::ValueInfoProto& value) {
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("batch");
  type.mutable_shape()->add_dim()->set_dim_value(width);
}

onnx::AttributeProto& AddAttribute(const char* name, onnx::AttributeProto::AttributeType type,
                                   onnx::NodeProto& node) {
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

void AddIntegers(const char* name, std::initializer_list<int64_t> values, onnx::NodeProto& node) {
  AddAttribute(name, onnx::AttributeProto::INTS, node)
      .mutable_ints()
      ->Assign(values.begin(), values.end());
}

}  // namespace

struct Graph::Model {
  // No signal's name starts so.
  std::string NextName() { return absl::StrCat("/", names++); }

  onnx::NodeProto& AddNode(const char* type, const std::vector<std::string>& operands) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(type);
    node.mutable_input()->Assign(operands.begin(), operands.end());
    node.add_output(NextName());
    return node;
  }

  template <typename Number>
  std::string AddConstant(std::span<const Number> values, const std::vector<int64_t>& shape) {
    const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    std::string& name = constants[{bytes, shape}];
    if (!name.empty()) return name;
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name = NextName());
    tensor.set_data_type(std::is_same_v<Number, float> ? onnx::TensorProto::FLOAT
                                                       : onnx::TensorProto::INT64);
    tensor.mutable_dims()->Assign(shape.begin(), shape.end());
    tensor.set_raw_data(bytes);
    return name;
  }

  std::string Reshape(const std::string& value, const std::vector<int64_t>& shape) {
    return AddNode("Reshape", {value, AddConstant(std::span(shape), {std::ssize(shape)})})
        .output(0);
  }

  std::string Transpose(const std::string& value, std::initializer_list<int64_t> order) {
    onnx::NodeProto& node = AddNode("Transpose", {value});
    AddIntegers("perm", order, node);
    return node.output(0);
  }

  onnx::GraphProto graph;
  int names = 0;
  std::vector<Tensor> inputs;
  std::map<std::pair<std::string, std::vector<int64_t>>, std::string> constants;
};

Tensor Tensor::Pick(const std::vector<int>& columns) const { return graph->Pick(*this, columns); }

Tensor Tensor::Slice(int start, int count) const {
  std::vector<int> columns(count);
  std::iota(columns.begin(), columns.end(), start);
  return Pick(columns);
}

Graph::Graph() : model_(std::make_unique<Model>()) {}
Graph::~Graph() = default;

Tensor Graph::Input(const std::string& name, int width) {
  std::erase_if(model_->inputs, [&name](const Tensor& input) { return input.name == name; });
  return model_->inputs.emplace_back(Tensor{this, name, width, true});
}

void Graph::Output(const std::string& name, const Tensor& value) {
  model_->AddNode("Identity", {Batched(value).name}).set_output(0, name);
  Describe(name, value.width, *model_->graph.add_output());
}

Tensor Graph::Constant(std::span<const float> values) {
  return {this, model_->AddConstant(values, {1, std::ssize(values)}),
          static_cast<int>(values.size())};
}

Tensor Graph::Apply(const char* type, const std::vector<Tensor>& operands) {
  Tensor result{this};
  std::vector<std::string> names;
  for (const Tensor& operand : operands) {
    names.push_back(operand.name);
    result.width = std::max(result.width, operand.width);
    result.is_batched = result.is_batched || operand.is_batched;
  }
  result.name = model_->AddNode(type, names).output(0);
  return result;
}

Tensor Graph::Batched(const Tensor& value) {
  return value.is_batched ? value : value + model_->inputs.front()[0] * 0;
}

Tensor Graph::Pick(const Tensor& from, const std::vector<int>& columns) {
  const std::vector<int64_t> indices(columns.begin(), columns.end());
  onnx::NodeProto& node = model_->AddNode(
      "Gather", {from.name, model_->AddConstant(std::span(indices), {std::ssize(indices)})});
  AddAttribute("axis", onnx::AttributeProto::INT, node).set_i(1);
  return {this, node.output(0), static_cast<int>(columns.size()), from.is_batched};
}

Tensor Graph::Join(const std::vector<Tensor>& parts) {
  std::vector<std::string> names;
  int width = 0;
  for (const Tensor& part : parts) {
    names.push_back(Batched(part).name);
    width += part.width;
  }
  onnx::NodeProto& node = model_->AddNode("Concat", names);
  AddAttribute("axis", onnx::AttributeProto::INT, node).set_i(1);
  return {this, node.output(0), width, true};
}

Tensor Graph::Dense(const Tensor& input, std::span<const float> weights,
                    std::span<const float> bias) {
  onnx::NodeProto& node = model_->AddNode(
      "Gemm", {input.name, model_->AddConstant(weights, {std::ssize(bias), input.width}),
               model_->AddConstant(bias, {std::ssize(bias)})});
  AddAttribute("transB", onnx::AttributeProto::INT, node).set_i(1);
  return {this, node.output(0), static_cast<int>(bias.size()), input.is_batched};
}

Tensor Graph::Convolve(const Tensor& input, const policy::ImageShape& image,
                       const policy::Convolution& layer, std::span<const float> weights,
                       std::span<const float> bias) {
  if (layer.kernel == 0) return Dense(input, weights, bias);
  // ONNX has the channels before the rows.
  const std::string planes = model_->Transpose(
      model_->Reshape(input.name, {-1, image.height, image.width, image.channels}), {0, 3, 1, 2});
  const std::string filters = model_->Transpose(
      model_->AddConstant(weights, {layer.channels, layer.kernel, layer.kernel, image.channels}),
      {0, 3, 1, 2});
  onnx::NodeProto& node =
      model_->AddNode("Conv", {planes, filters, model_->AddConstant(bias, {std::ssize(bias)})});
  AddIntegers("strides", {layer.stride, layer.stride}, node);
  const int size = layer.OutputFor(image).size();
  return {this, model_->Reshape(model_->Transpose(node.output(0), {0, 2, 3, 1}), {-1, size}), size,
          true};
}

Tensor Graph::Reduce(const char* type, const Tensor& values) {
  onnx::NodeProto& node = model_->AddNode(type, {values.name});
  AddIntegers("axes", {1}, node);
  return {this, node.output(0), 1, values.is_batched};
}

std::string Graph::Serialize(const std::string& weights_sha256) const {
  onnx::ModelProto file;
  file.set_ir_version(kIrVersion);
  file.add_opset_import()->set_version(kOperatorSet);
  file.set_producer_name("landfall");
  file.set_producer_version(SoftwareVersion());
  onnx::StringStringEntryProto& hash = *file.add_metadata_props();
  hash.set_key("weights_sha256");
  hash.set_value(weights_sha256);

  onnx::GraphProto& graph = *file.mutable_graph();
  graph.set_name("controller");
  for (const Tensor& input : model_->inputs) Describe(input.name, input.width, *graph.add_input());
  *graph.mutable_output() = model_->graph.output();
  std::set<std::string> needed;
  for (const onnx::ValueInfoProto& output : graph.output()) needed.insert(output.name());
  for (const onnx::NodeProto& node : model_->graph.node() | std::views::reverse) {
    if (needed.contains(node.output(0))) needed.insert(node.input().begin(), node.input().end());
  }
  for (const onnx::NodeProto& node : model_->graph.node()) {
    if (needed.contains(node.output(0))) *graph.add_node() = node;
  }
  for (const onnx::TensorProto& constant : model_->graph.initializer()) {
    if (needed.contains(constant.name())) *graph.add_initializer() = constant;
  }
  return file.SerializeAsString();
}

}  // namespace landfall::transfer::graph
