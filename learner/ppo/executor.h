#pragma once

#include <cstdint>
#include <functional>

namespace landfall::ppo {

// Calls its second argument for each index below its first, on any threads, and waits for all.
using ParallelFor = std::function<void(int, const std::function<void(int)>&)>;

enum class Device : uint8_t {
  // Our own kernels, or LibTorch's autograd for a network that is more than a chain of dense
  // layers. The result is the same, bit for bit, however the work is spread.
  kCpu,
  // LibTorch's autograd on whole minibatches, as CUDA graphs.
  kCuda,
  // The code of kCuda on one thread of the CPU: what our kernels are checked and timed against.
  kReference,
};

// The operands of the matrix products. Weights, sums and everything else are always float32.
enum class Precision : uint8_t { kFloat32, kBfloat16 };

// Where and how an update is computed.
struct Executor {
  Device device = Device::kCpu;
  Precision precision = Precision::kFloat32;
  ParallelFor parallel_for = [](int count, const std::function<void(int)>& body) {
    for (int index = 0; index < count; ++index) body(index);
  };
};

// As the keys of an experiment spell them.
inline const char* NameOf(Device device) { return device == Device::kCuda ? "cuda" : "cpu"; }
inline const char* NameOf(Precision precision) {
  return precision == Precision::kBfloat16 ? "bfloat16" : "float32";
}

bool CudaIsAvailable();
// On any other CPU, bfloat16 is emulated: it gives the same result, more slowly than float32.
bool CpuHasBfloat16();

}  // namespace landfall::ppo
