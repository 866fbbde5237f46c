#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace landfall::ppo::libtorch {

// Sequences of T steps from each of N environments.
struct SequenceTensors {
  // [N, T, inputs], normalised.
  at::Tensor inputs;
  // [N, H], before the first step.
  at::Tensor memories;
  // [N, T, 1]: 0 where the episode ended with the step, and otherwise 1.
  at::Tensor continues;

  [[nodiscard]] SequenceTensors Pick(const at::Tensor& envs) const;
};

// The GRU of graph.h, from its two weights and biases. Returns the memory after each step, with the
// shape [N x T, H]. LibTorch's own GRU cannot reset its memory where an episode ends.
at::Tensor RunGru(std::span<const at::Tensor> parameters, const SequenceTensors& sequences);

}  // namespace landfall::ppo::libtorch
