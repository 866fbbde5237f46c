// The layers that networks are made of. Each adds parameters whose names begin with `name`, and
// which have no values yet.
#pragma once

#include <span>
#include <string>

#include "policy/graph/builder.h"

namespace landfall::policy {

// A learned vector in the same graph as `beside`, or a matrix if `rows` is above 0.
graph::Value Parameter(const std::string& name, const graph::Value& beside, int width,
                       int rows = 0);

graph::Value Dense(const std::string& name, const graph::Value& input, int outputs,
                   Activation activation = Activation::kNone);

graph::Value Convolve(const std::string& name, const graph::Value& input, const ImageShape& image,
                      const Convolution& layer, Activation activation);

// A GRU whose memory is the port kNetworkMemory. Returns the next memory.
graph::Value Gru(const std::string& name, const graph::Value& input, int width);

// Hidden layers NAME.0, NAME.1 ... of these `widths`, and then a linear one.
graph::Value Mlp(const std::string& name, graph::Value input, std::span<const int> widths,
                 int outputs, Activation activation);

}  // namespace landfall::policy
