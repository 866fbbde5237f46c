#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "policy/graph/graph.h"
#include "policy/kernel/matrix.h"

namespace landfall::policy::graph {

// An array of the caller's, with a row every `stride` floats.
struct Port {
  static Port In(std::span<const float> values, ptrdiff_t stride = 0) {
    return {values.data(), nullptr, stride};
  }
  // The graph may also read this port. Outputs to an empty port are dropped.
  static Port Out(std::span<float> values, ptrdiff_t stride = 0) {
    return {values.data(), values.empty() ? nullptr : values.data(), stride};
  }

  const float* in = nullptr;
  float* out = nullptr;
  ptrdiff_t stride = 0;
};

// Runs a graph on a batch of rows. It is immutable, so threads can share one.
class Interpreter {
 public:
  // `graph` must satisfy CanRun.
  explicit Interpreter(const Graph& graph, ProductKernel kernel = Multiply);

  // The floats of scratch space that Run needs for this many rows.
  [[nodiscard]] size_t ScratchSize(int rows) const;

  // `ports` has every port that the graph uses. A row's result does not depend on the other rows or
  // their number. It allocates nothing.
  void Run(std::initializer_list<Port> ports, int rows, std::span<float> scratch) const;

 private:
  // Where a node's result is: in each row of the scratch space, or once in `constants_`.
  struct Place {
    ptrdiff_t offset = 0;
    int width = 0;
    bool is_constant = false;
  };
  // A weight as [inputs, outputs], and a bias as one row, both padded for the kernel.
  struct Layer {
    Layer(const Node& weight_node, const Node& bias_node);

    Matrix weight;
    Matrix bias;
  };
  struct Step {
    Node node;
    std::vector<Place> operands;
    ptrdiff_t out = 0;
    std::vector<Layer> layers;
  };
  class Tile;

  ProductKernel kernel_;
  ToolSpec tool_;
  std::vector<float> constants_;
  std::vector<Step> steps_;
  std::vector<std::pair<Place, Output>> outputs_;
  ptrdiff_t row_stride_ = 0;
  // The scratch space for the largest convolution's windows and their products.
  size_t window_floats_ = 0;
  // Rows go through all of the steps this many at a time, so that their values stay in the cache.
  int tile_rows_ = 1;
};

}  // namespace landfall::policy::graph
