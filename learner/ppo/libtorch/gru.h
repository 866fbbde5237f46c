#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace landfall::ppo::libtorch {

// What a recurrent network needs of N environments' sequences of T steps, beside their inputs.
struct Sequences {
  // [N, H], before the first step.
  at::Tensor memories;
  // [N, T, 1]: 0 where the episode ended with the step, and otherwise 1.
  at::Tensor continues;
};

// The GRU of graph.h, from its two weights and biases. `inputs` has N x T rows, and so has the
// result, the memory after each step. LibTorch's own GRU cannot reset where an episode ends.
at::Tensor RunGru(std::span<const at::Tensor> parameters, const at::Tensor& inputs,
                  const Sequences& sequences);

}  // namespace landfall::ppo::libtorch
