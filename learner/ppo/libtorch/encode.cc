#include "learner/ppo/libtorch/encode.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>

#include <vector>

namespace landfall::ppo::libtorch {
namespace {

// A view in LibTorch's order of axes. Its memory stays "channels last", which is the faster on a
// CPU.
at::Tensor AsPlanes(const at::Tensor& rows, const policy::ImageShape& shape) {
  return rows.unflatten(1, {shape.height, shape.width, shape.channels}).permute({0, 3, 1, 2});
}

}  // namespace

at::Tensor Encode(const policy::Encoding& encoding, std::span<const at::Tensor> parameters,
                  const at::Tensor& inputs) {
  std::vector features = {inputs.slice(1, encoding.leading, inputs.size(1) - encoding.trailing)};
  for (const policy::Encoder& encoder : encoding.encoders) {
    at::Tensor& values = features.emplace_back(
        inputs.narrow(1, encoder.first_input, encoder.image.size()).contiguous());
    encoder.ForEachLayer([&](const policy::Convolution& layer, const policy::ImageShape& image) {
      values = layer.kernel == 0 ? at::linear(values, parameters[0], parameters[1])
                                 : at::conv2d(AsPlanes(values, image),
                                              AsPlanes(parameters[0], layer.WindowIn(image)),
                                              parameters[1], layer.stride)
                                       .permute({0, 2, 3, 1})
                                       .flatten(1);
      if (&layer != &encoder.layers.back()) values = at::elu(values);
      parameters = parameters.subspan(2);
    });
  }
  return features.size() == 1 ? features.front() : at::cat(features, 1);
}

}  // namespace landfall::ppo::libtorch
