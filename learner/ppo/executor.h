#pragma once

#include <cstdint>
#include <functional>

namespace landfall::ppo {

// Calls its second argument for each index below its first, on any threads, and waits for all.
using ParallelFor = std::function<void(int, const std::function<void(int)>&)>;

enum class Device : uint8_t {
  // Our own kernels, or kReference for networks that are more than a chain of dense layers. The
  // result is the same, bit for bit, however the work is spread.
  kCpu,
  // LibTorch's autograd: what the others are checked and timed against.
  kReference,
  // The same code on a GPU.
  kCuda,
};

// Where an update is computed.
struct Executor {
  Device device = Device::kCpu;
  ParallelFor parallel_for = [](int count, const std::function<void(int)>& body) {
    for (int index = 0; index < count; ++index) body(index);
  };
};

bool CudaIsAvailable();

}  // namespace landfall::ppo
