#include "common/policy/network.h"

#include <algorithm>
#include <utility>

namespace landfall::policy {

bool NetworkWeights::Connects(int inputs, int outputs) const {
  size_t width = input_mean.size();
  if (std::cmp_not_equal(width, inputs) || input_scale.size() != width) return false;
  for (const LayerWeights& layer : layers) {
    if (layer.bias.empty() || layer.weight.size() != width * layer.bias.size()) return false;
    width = layer.bias.size();
  }
  return !layers.empty() && std::cmp_equal(width, outputs);
}

Network::Network(const NetworkWeights& weights, DenseKernel kernel)
    : kernel_(kernel),
      mean_(weights.input_mean),
      scale_(weights.input_scale),
      clip_(weights.input_clip),
      output_size_(input_size()),
      widest_(input_size()) {
  for (const LayerWeights& source : weights.layers) {
    const size_t inputs = std::exchange(output_size_, static_cast<int>(source.bias.size()));
    const int panels = (output_size_ + kPanelWidth - 1) / kPanelWidth;
    const int padded = panels * kPanelWidth;
    Layer layer{static_cast<int>(inputs), panels, std::vector<float>(padded * inputs), source.bias};
    layer.bias.resize(padded);
    for (size_t out = 0; out < source.bias.size(); ++out) {
      for (size_t in = 0; in < inputs; ++in) {
        layer.weights[(out / kPanelWidth * inputs + in) * kPanelWidth + out % kPanelWidth] =
            source.weight[out * inputs + in];
      }
    }
    layers_.push_back(std::move(layer));
    widest_ = std::max(widest_, padded);
  }
}

void Network::Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
                      std::span<float> outputs) const {
  float* current = scratch.data();
  float* next = current + ScratchSize(rows) / 2;
  int width = input_size();
  for (ptrdiff_t row = 0; row < rows; ++row) {
    for (int i = 0; i < width; ++i) {
      current[row * width + i] =
          std::clamp((inputs[row * stride + i] - mean_[i]) * scale_[i], -clip_, clip_);
    }
  }
  for (const Layer& layer : layers_) {
    kernel_({.in = current,
             .in_stride = width,
             .inputs = layer.inputs,
             .weights = layer.weights.data(),
             .bias = layer.bias.data(),
             .panels = layer.panels,
             .activate = &layer != &layers_.back(),
             .out = next,
             .rows = rows});
    std::swap(current, next);
    width = layer.panels * kPanelWidth;
  }
  for (ptrdiff_t row = 0; row < rows; ++row) {
    std::copy_n(current + row * width, output_size_, &outputs[row * output_size_]);
  }
}

}  // namespace landfall::policy
