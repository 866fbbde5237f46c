#pragma once

#include <span>
#include <vector>

#include "policy/graph/interpreter.h"

namespace landfall::policy {

// The ports of a network's graph.
enum NetworkPort : uint8_t {
  kNetworkInput,
  // An actor's mean action, or a critic's value.
  kNetworkOutput,
  // A recurrent network reads and writes this. It is zeros at the start of an episode.
  kNetworkMemory,
  // What a teacher makes of its privileged inputs, or a student's estimate of that.
  kNetworkLatent,
  kNetworkPorts,
};

// Returns `network` behind a normaliser, so that it reads clamp((x - mean) * scale, -clip, clip).
graph::Graph WithNormalizer(const graph::Graph& network, std::span<const float> mean,
                            std::span<const float> scale, float clip);

// Whether `network` can run, and leads from `inputs` values to `outputs` by the ports above.
bool Connects(const graph::Graph& network, int inputs, int outputs);

// A network that is ready for inference. It is immutable, so threads can share one.
class Network {
 public:
  explicit Network(const graph::Graph& graph, ProductKernel kernel = Multiply);

  [[nodiscard]] int input_size() const { return input_size_; }
  [[nodiscard]] int output_size() const { return output_size_; }
  [[nodiscard]] int memory_size() const { return memory_size_; }

  // The floats of scratch space that Forward needs for this many rows.
  [[nodiscard]] size_t ScratchSize(int rows) const { return interpreter_.ScratchSize(rows); }

  // Reads the first input_size() columns of `inputs` [rows, stride] and writes `outputs`
  // [rows, output_size()]. It moves `memory` [rows, memory_size()] on by a step, and writes the
  // `latents` if they are wanted. It allocates nothing.
  void Forward(std::span<const float> inputs, int rows, int stride, std::span<float> scratch,
               std::span<float> outputs, std::span<float> memory = {},
               std::span<float> latents = {}) const;

 private:
  graph::Interpreter interpreter_;
  int input_size_;
  int output_size_;
  int memory_size_;
  int latent_size_;
};

}  // namespace landfall::policy
