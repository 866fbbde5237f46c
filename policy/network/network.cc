#include "policy/network/network.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::policy {

namespace {

float Sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

// Whether the shapes are sound, small enough to compute, and those of `weights`.
bool Fits(const Encoding& encoding, std::span<const LayerWeights> weights, int inputs) {
  constexpr double kMostValues = 1 << 26;
  if (encoding.leading < 0 || encoding.trailing < 0 ||
      encoding.leading > inputs - encoding.trailing)
    return false;
  for (const auto& [first, whole, layers] : encoding.encoders) {
    ImageShape image = whole;
    if (first < 0 || std::min({image.height, image.width, image.channels}) < 1 ||
        first + 1.0 * image.height * image.width * image.channels > inputs || layers.empty() ||
        layers.back().kernel != 0)
      return false;
    for (const Convolution& layer : layers) {
      if (weights.empty() || layer.channels < 1 || layer.stride < 1 || layer.kernel < 0 ||
          layer.kernel > std::min(image.height, image.width))
        return false;
      const size_t window = layer.WindowIn(image).size();
      image = layer.OutputFor(image);
      if (std::cmp_not_equal(weights.front().bias.size(), layer.channels) ||
          weights.front().weight.size() != window * layer.channels ||
          image.pixels() * static_cast<double>(window + layer.channels) > kMostValues)
        return false;
      weights = weights.subspan(1);
    }
  }
  return weights.empty();
}

// Writes a row for each place of the window. `values` has a pixel every `pitch`.
void CopyWindows(const Convolution& layer, const ImageShape& image, const float* values,
                 ptrdiff_t pitch, float* rows) {
  const ImageShape window = layer.WindowIn(image);
  const ImageShape places = layer.OutputFor(image);
  for (ptrdiff_t place = 0; place < places.pixels(); ++place) {
    const ptrdiff_t corner =
        (place / places.width * image.width + place % places.width) * layer.stride;
    for (ptrdiff_t y = 0; y < window.height; ++y) {
      const float* line = values + (corner + y * image.width) * pitch;
      if (pitch == image.channels) {
        rows = std::copy_n(line, window.width * pitch, rows);
        continue;
      }
      for (ptrdiff_t x = 0; x < window.width; ++x)
        rows = std::copy_n(line + x * pitch, image.channels, rows);
    }
  }
}

}  // namespace

bool NetworkWeights::Connects(int inputs, int outputs) const {
  size_t width = input_mean.size();
  if (std::cmp_not_equal(width, inputs) || input_scale.size() != width) return false;
  if (!Fits(encoding, encoder_layers, inputs)) return false;
  width = encoding.FeatureSize(inputs);
  const size_t memory = gru.width();
  const auto is_gated = [memory](const LayerWeights& layer, size_t from) {
    return layer.bias.size() == 3 * memory && layer.weight.size() == 3 * memory * from;
  };
  if (!is_gated(gru.from_inputs, width) || !is_gated(gru.from_memory, memory)) return false;
  width += memory;
  for (const LayerWeights& layer : layers) {
    if (layer.bias.empty() || layer.weight.size() != width * layer.bias.size()) return false;
    width = layer.bias.size();
  }
  return !layers.empty() && std::cmp_equal(width, outputs);
}

Network::Layer::Layer(const LayerWeights& source)
    : inputs(static_cast<int>(source.weight.size() / source.bias.size())),
      panels((static_cast<int>(source.bias.size()) + kPanelWidth - 1) / kPanelWidth),
      weights(static_cast<size_t>(stride()) * inputs),
      bias(source.bias) {
  bias.resize(stride());
  for (ptrdiff_t out = 0; out < std::ssize(source.bias); ++out) {
    for (ptrdiff_t in = 0; in < inputs; ++in) {
      weights[(out / kPanelWidth * inputs + in) * kPanelWidth + out % kPanelWidth] =
          source.weight[out * inputs + in];
    }
  }
}

Network::Network(const NetworkWeights& weights, DenseKernel kernel)
    : kernel_(kernel),
      mean_(weights.input_mean),
      scale_(weights.input_scale),
      clip_(weights.input_clip),
      encoding_(weights.encoding),
      feature_size_(encoding_.FeatureSize(input_size())),
      memory_size_(weights.gru.width()),
      output_size_(feature_size_),
      widest_(feature_size_ + memory_size_) {
  for (const Encoder& encoder : encoding_.encoders) {
    encoder.ForEachLayer([&](const Convolution& shape, const ImageShape& image) {
      const Layer& layer =
          encoder_layers_.emplace_back(weights.encoder_layers[encoder_layers_.size()]);
      const size_t places = shape.OutputFor(image).pixels();
      largest_image_ = std::max(largest_image_, places * std::max(layer.inputs, layer.stride()));
    });
  }
  if (memory_size_ > 0) gru_ = {Layer(weights.gru.from_inputs), Layer(weights.gru.from_memory)};
  for (const LayerWeights& source : weights.layers) {
    output_size_ = static_cast<int>(source.bias.size());
    widest_ = std::max(widest_, layers_.emplace_back(source).stride());
  }
}

size_t Network::ScratchSize(int rows) const {
  return size_t{2} * rows * (widest_ + (gru_.empty() ? 0 : gru_.front().stride())) + input_size() +
         2 * largest_image_;
}

void Network::Run(const Layer& layer, const float* in, int in_stride, int rows, bool activate,
                  float* out) const {
  kernel_({.in = in,
           .in_stride = in_stride,
           .inputs = layer.inputs,
           .weights = layer.weights.data(),
           .bias = layer.bias.data(),
           .panels = layer.panels,
           .activate = activate,
           .out = out,
           .rows = rows});
}

void Network::Encode(const float* normalized, float* features, float* scratch) const {
  features =
      std::copy_n(normalized + encoding_.leading, encoding_.DirectSize(input_size()), features);
  float* outputs = scratch + largest_image_;
  const Layer* layer = encoder_layers_.data();
  for (const Encoder& encoder : encoding_.encoders) {
    const float* values = normalized + encoder.first_input;
    ptrdiff_t pitch = encoder.image.channels;
    encoder.ForEachLayer([&](const Convolution& shape, const ImageShape& image) {
      CopyWindows(shape, image, std::exchange(values, outputs), pitch, scratch);
      Run(*layer, scratch, layer->inputs, shape.OutputFor(image).pixels(),
          /*activate=*/&shape != &encoder.layers.back(), outputs);
      pitch = layer++->stride();
    });
    features = std::copy_n(outputs, encoder.layers.back().channels, features);
  }
}

void Network::Recur(int rows, float* values, std::span<float> memory, float* scratch) const {
  const int width = feature_size_ + memory_size_;
  const ptrdiff_t stride = gru_.front().stride();
  const ptrdiff_t size = memory_size_;
  Run(gru_[0], values, width, rows, /*activate=*/false, scratch);
  Run(gru_[1], memory.data(), memory_size_, rows, /*activate=*/false, scratch + rows * stride);
  for (ptrdiff_t row = 0; row < rows; ++row) {
    const float* x = scratch + row * stride;
    const float* m = x + rows * stride;
    for (ptrdiff_t i = 0; i < size; ++i) {
      const float reset = Sigmoid(x[i] + m[i]);
      const float keep = Sigmoid(x[size + i] + m[size + i]);
      // tanh, in a third of its time.
      const float news = 2 * Sigmoid(2 * (x[2 * size + i] + reset * m[2 * size + i])) - 1;
      float& remembered = memory[row * size + i];
      values[row * width + feature_size_ + i] = remembered = news + keep * (remembered - news);
    }
  }
}

void Network::Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
                      std::span<float> outputs, std::span<float> memory) const {
  const ptrdiff_t largest = ptrdiff_t{rows} * widest_;
  float* current = scratch.data();
  float* next = current + largest;
  float* normalized = next + largest;
  int width = feature_size_ + memory_size_;
  for (ptrdiff_t row = 0; row < rows; ++row) {
    for (int i = 0; i < input_size(); ++i)
      normalized[i] = std::clamp((inputs[row * stride + i] - mean_[i]) * scale_[i], -clip_, clip_);
    Encode(normalized, current + row * width, normalized + input_size());
  }
  if (memory_size_ > 0) Recur(rows, current, memory, next + largest);
  for (const Layer& layer : layers_) {
    Run(layer, current, width, rows, /*activate=*/&layer != &layers_.back(), next);
    std::swap(current, next);
    width = layer.stride();
  }
  for (ptrdiff_t row = 0; row < rows; ++row) {
    std::copy_n(current + row * width, output_size_, outputs.begin() + row * output_size_);
  }
}

}  // namespace landfall::policy
