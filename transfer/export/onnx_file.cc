#include "transfer/export/onnx_file.h"

#include <onnx/onnx_pb.h>
#include <algorithm>
#include <limits>
#include <map>
#include <span>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/base/version.h"

namespace landfall::transfer {
namespace {

// Old enough for the ONNX Runtime and TensorRT of robots' computers.
constexpr int kOperatorSet = 13;
constexpr int kIrVersion = 7;

void DescribeTensor(const std::string& name, int width, onnx::ValueInfoProto& value) {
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

class OnnxWriter {
 public:
  OnnxWriter(const policy::graph::Graph& source, const std::vector<OnnxTensor>& inputs,
             onnx::GraphProto& graph)
      : source_(source), inputs_(inputs), graph_(graph) {
    for (const Node& node : source.nodes) {
      names_.push_back(Write(node));
      is_batched_.push_back(
          node.op == Op::kInput || node.op == Op::kConcat ||
          std::ranges::any_of(node.operands, [this](int i) { return is_batched_[i]; }));
    }
  }

  void Output(int node, const std::string& name) {
    AddNode("Identity", {Batched(node)}).set_output(0, name);
  }

 private:
  using Node = policy::graph::Node;
  using Op = policy::graph::Op;
  using Names = std::vector<std::string>;

  // Returns the name of the node's result. Matrices are written by the layers that use them.
  std::string Write(const Node& node) {
    Names in(node.operands.size());
    std::ranges::transform(node.operands, in.begin(), [this](int i) { return names_[i]; });
    switch (node.op) {
      case Op::kInput:
        return Input(node);
      case Op::kConstant:
      case Op::kParameter:
        return node.rows > 0 || IsBias(node) ? "" : Floats(node.values, {1, node.width});
      case Op::kSlice:
        return Slice(in[0], node.start, node.width);
      case Op::kGather:
        return Along("Gather", {in[0], Integers({node.indices.begin(), node.indices.end()})});
      case Op::kConcat:
        std::ranges::transform(node.operands, in.begin(), [this](int i) { return Batched(i); });
        return Along("Concat", in);
      case Op::kClamp:
        return Apply("Min", {Apply("Max", {in[0], in[1]}), in[2]});
      case Op::kSelect:
        return Apply("Where", {Apply("Greater", {in[0], Floats({0}, {1, 1})}), in[1], in[2]});
      case Op::kActivate:
        return Activate(in[0], node.activation);
      case Op::kSum:
        return Apply("ReduceSum", {in[0], Integers({1})});
      case Op::kMax: {
        onnx::NodeProto& reduce = AddNode("ReduceMax", in);
        AddIntegers("axes", {1}, reduce);
        return reduce.output(0);
      }
      case Op::kDense:
        return Activate(Dense(node, in[0]), node.activation);
      case Op::kConvolve:
        return Activate(Convolve(node, in[0]), node.activation);
      case Op::kLookUp:
        return LookUp(node, in[0]);
      default:
        return Apply(ElementwiseOperator(node.op), in);
    }
  }

  static const char* ElementwiseOperator(Op op) {
    constexpr std::array kTypes = {std::pair(Op::kAdd, "Add"),      std::pair(Op::kSubtract, "Sub"),
                                   std::pair(Op::kMultiply, "Mul"), std::pair(Op::kDivide, "Div"),
                                   std::pair(Op::kAbs, "Abs"),      std::pair(Op::kSqrt, "Sqrt"),
                                   std::pair(Op::kSin, "Sin"),      std::pair(Op::kCos, "Cos"),
                                   std::pair(Op::kAtan, "Atan"),    std::pair(Op::kFloor, "Floor")};
    for (const auto& [known, type] : kTypes) {
      if (known == op) return type;
    }
    LOG(FATAL) << "ONNX has no operation " << static_cast<int>(op);
  }

  // A bias follows its layer's weight.
  [[nodiscard]] bool IsBias(const Node& node) const {
    return node.op == Op::kParameter && &node != source_.nodes.data() && (&node - 1)->rows > 0;
  }

  std::string Input(const Node& node) {
    int start = node.start;
    auto input = inputs_.begin();
    for (; start >= input->width; ++input) start -= input->width;
    return node.width == input->width ? input->name : Slice(input->name, start, node.width);
  }

  // A value that depends on no input has no batch axis, so it is expanded to the batch's size.
  std::string Batched(int node) {
    if (is_batched_[node]) return names_[node];
    return Apply("Expand", {names_[node], Apply("Shape", {Slice(inputs_.front().name, 0, 1)})});
  }

  std::string Slice(const std::string& value, int start, int count) {
    return Apply("Slice", {value, Integers({start}), Integers({start + count}), Integers({1})});
  }

  std::string Activate(const std::string& value, policy::Activation activation) {
    switch (activation) {
      case policy::Activation::kElu:
        return Apply("Elu", {value});
      case policy::Activation::kRelu:
        return Apply("Relu", {value});
      case policy::Activation::kSilu:
        return Apply("Mul", {value, Apply("Sigmoid", {value})});
      case policy::Activation::kTanh:
        return Apply("Tanh", {value});
      case policy::Activation::kNone:
        break;
    }
    return value;
  }

  std::string BiasOf(const Node& layer) {
    const Node& bias = source_.nodes[layer.operands[2]];
    return Floats(bias.values, {bias.width});
  }

  std::string Dense(const Node& node, const std::string& input) {
    const Node& weight = source_.nodes[node.operands[1]];
    onnx::NodeProto& product =
        AddNode("Gemm", {input, Floats(weight.values, {weight.rows, weight.width}), BiasOf(node)});
    AddAttribute("transB", onnx::AttributeProto::INT, product).set_i(1);
    return product.output(0);
  }

  // ONNX puts the channels before the rows, in images and in filters. TensorRT's parser needs the
  // filters stored in that order, and needs `kernel_shape`.
  std::string Convolve(const Node& node, const std::string& input) {
    const policy::ImageShape& image = node.image;
    const policy::Convolution& layer = node.convolution;
    const std::vector<float>& weights = source_.nodes[node.operands[1]].values;
    const size_t pixels = layer.WindowIn(image).pixels();
    const size_t window = pixels * image.channels;
    std::vector<float> filters(weights.size());
    for (size_t i = 0; i < filters.size(); ++i)
      filters[i] = weights[i / window * window + i % pixels * image.channels + i % window / pixels];
    const std::string planes = Transpose(
        Apply("Reshape", {input, Integers({-1, image.height, image.width, image.channels})}),
        {0, 3, 1, 2});
    onnx::NodeProto& convolution = AddNode(
        "Conv",
        {planes, Floats(filters, {layer.channels, image.channels, layer.kernel, layer.kernel}),
         BiasOf(node)});
    AddIntegers("kernel_shape", {layer.kernel, layer.kernel}, convolution);
    AddIntegers("strides", {layer.stride, layer.stride}, convolution);
    return Apply("Reshape",
                 {Transpose(convolution.output(0), {0, 2, 3, 1}), Integers({-1, node.width})});
  }

  std::string LookUp(const Node& node, const std::string& index) {
    const int rows = static_cast<int>(node.values.size()) / node.width;
    const std::string within = Apply("Min", {Apply("Max", {index, Floats({0}, {1, 1})}),
                                             Floats({static_cast<float>(rows - 1)}, {1, 1})});
    onnx::NodeProto& cast = AddNode("Cast", {Apply("Reshape", {within, Integers({-1})})});
    AddAttribute("to", onnx::AttributeProto::INT, cast).set_i(onnx::TensorProto::INT64);
    return Apply("Gather", {Floats(node.values, {rows, node.width}), cast.output(0)});
  }

  std::string Transpose(const std::string& value, std::initializer_list<int64_t> order) {
    onnx::NodeProto& node = AddNode("Transpose", {value});
    AddIntegers("perm", order, node);
    return node.output(0);
  }

  // Adds an operator that works along axis 1, the width.
  std::string Along(const char* type, const Names& operands) {
    onnx::NodeProto& node = AddNode(type, operands);
    AddAttribute("axis", onnx::AttributeProto::INT, node).set_i(1);
    return node.output(0);
  }

  std::string Apply(const char* type, const Names& operands) {
    return AddNode(type, operands).output(0);
  }

  onnx::NodeProto& AddNode(const char* type, const Names& operands) {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(type);
    node.mutable_input()->Assign(operands.begin(), operands.end());
    node.add_output(NextName());
    return node;
  }

  // Not every ONNX runtime takes infinities, so the largest float stands in for a missing limit.
  std::string Floats(std::vector<float> values, const std::vector<int64_t>& shape) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    for (float& value : values) value = std::clamp(value, -kLargest, kLargest);
    return Constant(std::as_bytes(std::span(values)), onnx::TensorProto::FLOAT, shape);
  }

  std::string Integers(const std::vector<int64_t>& values) {
    return Constant(std::as_bytes(std::span(values)), onnx::TensorProto::INT64,
                    {std::ssize(values)});
  }

  std::string Constant(std::span<const std::byte> values, onnx::TensorProto::DataType type,
                       const std::vector<int64_t>& shape) {
    const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size());
    std::string& name = constants_[{bytes, shape}];
    if (!name.empty()) return name;
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(name = NextName());
    tensor.set_data_type(type);
    tensor.mutable_dims()->Assign(shape.begin(), shape.end());
    tensor.set_raw_data(bytes);
    return name;
  }

  // Internal names start with a slash, so that none equals a signal's name.
  std::string NextName() { return absl::StrCat("/", name_count_++); }

  const policy::graph::Graph& source_;
  const std::vector<OnnxTensor>& inputs_;
  onnx::GraphProto& graph_;
  // These two have an entry for each node of the source graph.
  Names names_;
  std::vector<bool> is_batched_;
  int name_count_ = 0;
  std::map<std::pair<std::string, std::vector<int64_t>>, std::string> constants_;
};

}  // namespace

std::string OnnxBytes(const policy::graph::Graph& graph, const std::vector<OnnxTensor>& inputs,
                      const std::vector<OnnxTensor>& outputs, const std::string& weights_sha256) {
  onnx::ModelProto file;
  file.set_ir_version(kIrVersion);
  file.add_opset_import()->set_version(kOperatorSet);
  file.set_producer_name("landfall");
  file.set_producer_version(SoftwareVersion());
  onnx::StringStringEntryProto& hash = *file.add_metadata_props();
  hash.set_key("weights_sha256");
  hash.set_value(weights_sha256);

  onnx::GraphProto& written = *file.mutable_graph();
  written.set_name("controller");
  OnnxWriter writer(graph, inputs, written);
  for (const OnnxTensor& input : inputs)
    DescribeTensor(input.name, input.width, *written.add_input());
  for (size_t i = 0; i < outputs.size(); ++i) {
    writer.Output(graph.outputs[i].node, outputs[i].name);
    DescribeTensor(outputs[i].name, outputs[i].width, *written.add_output());
  }
  return file.SerializeAsString();
}

}  // namespace landfall::transfer
