#include "policy/network/layers.h"

#include <vector>

#include "policy/network/network.h"

namespace landfall::policy {
namespace {

using graph::Op;
using graph::Value;

// Appends a layer's weight and then its bias.
void AddWeights(const std::string& name, int inputs, int outputs, std::vector<Value>& operands) {
  operands.push_back(Parameter(name + ".weight", operands.front(), inputs, outputs));
  operands.push_back(Parameter(name + ".bias", operands.front(), outputs));
}

}  // namespace

Value Parameter(const std::string& name, const Value& beside, int width, int rows) {
  return beside.builder->Add({.op = Op::kParameter, .width = width, .name = name, .rows = rows});
}

Value Dense(const std::string& name, const Value& input, int outputs, Activation activation) {
  std::vector operands = {input};
  AddWeights(name, input.width, outputs, operands);
  return input.builder->Add({.op = Op::kDense, .activation = activation}, operands);
}

Value Convolve(const std::string& name, const Value& input, const ImageShape& image,
               const Convolution& layer, Activation activation) {
  std::vector operands = {input};
  AddWeights(name, layer.WindowIn(image).size(), layer.channels, operands);
  return input.builder->Add(
      {.op = Op::kConvolve, .activation = activation, .image = image, .convolution = layer},
      operands);
}

Value Gru(const std::string& name, const Value& input, int width) {
  graph::Builder& builder = *input.builder;
  std::vector operands = {input, builder.Read(kNetworkMemory, 0, width)};
  AddWeights(name + ".from_inputs", input.width, 3 * width, operands);
  AddWeights(name + ".from_memory", width, 3 * width, operands);
  const Value next = builder.Add({.op = Op::kGru}, operands);
  builder.Write(kNetworkMemory, 0, next);
  return next;
}

Value Mlp(const std::string& name, Value input, std::span<const int> widths, int outputs,
          Activation activation) {
  for (size_t i = 0; i < widths.size(); ++i)
    input = Dense(name + "." + std::to_string(i), input, widths[i], activation);
  return Dense(name + "." + std::to_string(widths.size()), input, outputs);
}

}  // namespace landfall::policy
