// All that is particular to CUDA. On the CPU, each call does its work at once.
#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <memory>

namespace landfall::ppo::libtorch {

bool HasCuda();

// A queue of work on a device, which runs beside other streams and beside the host.
class Stream {
 public:
  using Work = std::function<void()>;

  // Throws if `device` is a GPU and this module was built without CUDA.
  static std::unique_ptr<Stream> On(c10::Device device);

  virtual ~Stream() = default;

  // Queues the operations that `work` calls.
  virtual void Run(const Work& work) { work(); }
  // Returns a function that queues the same operations again, on the same memory, as one CUDA
  // graph. `work` may be called several times, and must not wait for the device.
  virtual Work Record(Work work) { return work; }
  virtual void Wait() {}
};

}  // namespace landfall::ppo::libtorch
