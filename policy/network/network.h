#pragma once

#include <span>
#include <vector>

#include "policy/network/dense.h"
#include "policy/network/encoding.h"

namespace landfall::policy {

struct LayerWeights {
  // [outputs, inputs]
  std::vector<float> weight;
  // [outputs]
  std::vector<float> bias;

  bool operator==(const LayerWeights&) const = default;
};

// A gated recurrent unit (Cho and others, 2014). Each layer's outputs are three parts as wide as
// the memory h. With x those from the inputs and m those from h:
//   reset = sigmoid(x0 + m0), keep = sigmoid(x1 + m1), news = tanh(x2 + reset m2)
//   next h = news + keep (h - news)
struct GruWeights {
  LayerWeights from_inputs;
  LayerWeights from_memory;

  // 0 if there is none.
  [[nodiscard]] int width() const { return static_cast<int>(from_memory.bias.size() / 3); }

  bool operator==(const GruWeights&) const = default;
};

// A normaliser, clamp((x - mean) * scale, -clip, clip), and then layers with ELU between them. The
// GRU reads the encoding's features of the normalised inputs, and the first layer reads those and
// then the GRU's next memory.
struct NetworkWeights {
  std::vector<float> input_mean;
  std::vector<float> input_scale;
  float input_clip = 0;
  std::vector<LayerWeights> layers;
  GruWeights gru;
  Encoding encoding;
  // Of all the encoders, in order.
  std::vector<LayerWeights> encoder_layers;

  // Whether the shapes lead from `inputs` values to `outputs`.
  [[nodiscard]] bool Connects(int inputs, int outputs) const;

  bool operator==(const NetworkWeights&) const = default;
};

// NetworkWeights laid out for fast inference. Immutable, so threads can share one.
class Network {
 public:
  explicit Network(const NetworkWeights& weights, DenseKernel kernel = FastestDenseKernel());

  [[nodiscard]] int input_size() const { return static_cast<int>(mean_.size()); }
  [[nodiscard]] int output_size() const { return output_size_; }
  [[nodiscard]] int memory_size() const { return memory_size_; }

  // The floats of scratch space that Forward needs for this many rows.
  [[nodiscard]] size_t ScratchSize(int rows) const;

  // Reads the first input_size() columns of `inputs` [rows, stride] and writes `outputs`
  // [rows, output_size()]. It moves `memory` [rows, memory_size()] on by a step; that is zeros at
  // the start. Allocates nothing.
  void Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
               std::span<float> outputs, std::span<float> memory = {}) const;

 private:
  struct Layer {
    explicit Layer(const LayerWeights& source);

    [[nodiscard]] int stride() const { return panels * kPanelWidth; }

    int inputs;
    int panels;
    std::vector<float> weights;
    std::vector<float> bias;
  };

  void Run(const Layer& layer, const float* in, int in_stride, int rows, bool activate,
           float* out) const;
  // Of one row.
  void Encode(const float* normalized, float* features, float* scratch) const;
  // Each row of `values` has the features, and gets the next memory after them.
  void Recur(int rows, float* values, std::span<float> memory, float* scratch) const;

  DenseKernel kernel_;
  std::vector<float> mean_;
  std::vector<float> scale_;
  float clip_;
  std::vector<Layer> layers_;
  // From the inputs and from the memory, or empty.
  std::vector<Layer> gru_;
  Encoding encoding_;
  std::vector<Layer> encoder_layers_;
  // The most values that an encoder's layer reads in all of its windows, or writes.
  size_t largest_image_ = 0;
  int feature_size_;
  int memory_size_;
  int output_size_;
  int widest_;
};

}  // namespace landfall::policy
