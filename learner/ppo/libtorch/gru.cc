#include "learner/ppo/libtorch/gru.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>

#include <vector>

namespace landfall::ppo::libtorch {

at::Tensor RunGru(std::span<const at::Tensor> parameters, const at::Tensor& inputs,
                  const Sequences& sequences) {
  const int64_t width = sequences.memories.size(1);
  // Time-major order, so that each step's rows are contiguous.
  const std::vector<at::Tensor> from_inputs =
      at::linear(
          inputs.unflatten(0, {-1, sequences.continues.size(1)}).transpose(0, 1).contiguous(),
          parameters[0], parameters[1])
          .unbind();
  const std::vector<at::Tensor> continues = sequences.continues.unbind(1);
  std::vector<at::Tensor> memories(from_inputs.size());
  at::Tensor memory = sequences.memories;
  for (size_t step = 0; step < memories.size(); ++step) {
    const auto x = from_inputs[step].split_with_sizes({2 * width, width}, 1);
    const auto m =
        at::linear(memory, parameters[2], parameters[3]).split_with_sizes({2 * width, width}, 1);
    const auto gates = (x[0] + m[0]).sigmoid().chunk(2, 1);
    memories[step] = x[1].addcmul(gates[0], m[1]).tanh().lerp(memory, gates[1]);
    memory = memories[step] * continues[step];
  }
  return at::stack(memories, 1).flatten(0, 1);
}

}  // namespace landfall::ppo::libtorch
