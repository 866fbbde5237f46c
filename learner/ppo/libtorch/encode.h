#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "policy/network/encoding.h"

namespace landfall::ppo::libtorch {

// The features of normalised `inputs` [B, D]. `parameters` begin with the encoders' weights and
// biases.
at::Tensor Encode(const policy::Encoding& encoding, std::span<const at::Tensor> parameters,
                  const at::Tensor& inputs);

}  // namespace landfall::ppo::libtorch
