#pragma once

#include <span>
#include <vector>

#include "common/policy/dense.h"

namespace landfall::policy {

struct LayerWeights {
  // [outputs, inputs]
  std::vector<float> weight;
  // [outputs]
  std::vector<float> bias;

  bool operator==(const LayerWeights&) const = default;
};

// A normaliser, clamp((x - mean) * scale, -clip, clip), and then layers with ELU between them.
struct NetworkWeights {
  std::vector<float> input_mean;
  std::vector<float> input_scale;
  float input_clip = 0;
  std::vector<LayerWeights> layers;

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

  // The floats of scratch space that Forward needs for this many rows.
  [[nodiscard]] size_t ScratchSize(int rows) const { return size_t{2} * rows * widest_; }

  // Reads the first input_size() columns of `inputs` [rows, stride] and writes `outputs`
  // [rows, output_size()]. Allocates nothing.
  void Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
               std::span<float> outputs) const;

 private:
  struct Layer {
    int inputs;
    int panels;
    std::vector<float> weights;
    std::vector<float> bias;
  };

  DenseKernel kernel_;
  std::vector<float> mean_;
  std::vector<float> scale_;
  float clip_;
  std::vector<Layer> layers_;
  int output_size_;
  int widest_;
};

}  // namespace landfall::policy
