#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

namespace landfall::ppo {

// One pass through layers with ELU between them, and back. It is written out, not left to autograd,
// so that gradients land directly in their flat array and the CPU can use the workers' faster ELU.
class Mlp {
 public:
  // Each layer's weight [outputs, inputs] and then its bias. They must outlive it.
  explicit Mlp(std::span<const at::Tensor> parameters) : parameters_(parameters) {}

  // From [B, inputs] to [B, outputs].
  at::Tensor Forward(const at::Tensor& inputs);

  // From the gradient of the last Forward's result, overwrites `gradients`, one for each parameter.
  void Backward(at::Tensor gradient, std::span<const at::Tensor> gradients) const;

 private:
  std::span<const at::Tensor> parameters_;
  std::vector<at::Tensor> layer_inputs_;
};

}  // namespace landfall::ppo
