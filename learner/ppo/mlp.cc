#include "learner/ppo/mlp.h"

#include <ATen/ops/elu.h>
#include <ATen/ops/elu_backward.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/sum.h>

#include "common/policy/dense.h"

namespace landfall::ppo {

at::Tensor Mlp::Forward(const at::Tensor& inputs) {
  layer_inputs_ = {inputs};
  for (size_t i = 0;; i += 2) {
    at::Tensor outputs = at::linear(layer_inputs_.back(), parameters_[i], parameters_[i + 1]);
    if (i + 2 == parameters_.size()) return outputs;
    if (outputs.is_cpu()) {
      policy::ApplyElu(outputs.mutable_data_ptr<float>(), outputs.numel());
    } else {
      at::elu_(outputs);
    }
    layer_inputs_.push_back(outputs);
  }
}

void Mlp::Backward(at::Tensor gradient, std::span<const at::Tensor> gradients) const {
  for (size_t layer = layer_inputs_.size() - 1;; --layer) {
    at::Tensor of_weight = gradients[2 * layer];
    at::Tensor of_bias = gradients[2 * layer + 1];
    at::mm_out(of_weight, gradient.t(), layer_inputs_[layer]);
    at::sum_out(of_bias, gradient, 0);
    if (layer == 0) return;
    gradient = gradient.mm(parameters_[2 * layer]);
    at::elu_backward_out(gradient, gradient, 1, 1, 1, /*is_result=*/true, layer_inputs_[layer]);
  }
}

}  // namespace landfall::ppo
