#include "learner/ppo/libtorch/stream.h"

#include <stdexcept>

#ifdef LANDFALL_CUDA
#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>

#include <mutex>
#endif

namespace landfall::ppo::libtorch {

#ifdef LANDFALL_CUDA
namespace {

class CudaStream final : public Stream {
 public:
  CudaStream() { at::globalContext().setDeterministicCuDNN(true); }

  void Run(const Work& work) override {
    const c10::cuda::CUDAStreamGuard guard(stream_);
    work();
  }

  Work Record(Work work) override {
    // LibTorch can capture only one graph at a time.
    static std::mutex capturing;
    const std::scoped_lock lock(capturing);
    const c10::cuda::CUDAStreamGuard guard(stream_);
    // cuBLAS and cuDNN set themselves up in their first calls, which a graph cannot hold.
    for (int i = 0; i < 3; ++i) work();
    stream_.synchronize();
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    // In this mode, the threads of other runs may go on using the device.
    graph->capture_begin({0, 0}, cudaStreamCaptureModeRelaxed);
    work();
    graph->capture_end();
    return [this, graph] { Run([&graph] { graph->replay(); }); };
  }

  void Wait() override { stream_.synchronize(); }

 private:
  c10::cuda::CUDAStream stream_ = c10::cuda::getStreamFromPool();
};

}  // namespace

bool HasCuda() { return c10::cuda::device_count() > 0; }
#else
bool HasCuda() { return false; }
#endif

std::unique_ptr<Stream> Stream::On(c10::Device device) {
  if (device.is_cpu()) return std::make_unique<Stream>();
#ifdef LANDFALL_CUDA
  at::globalContext().lazyInitDevice(at::kCUDA);
  return std::make_unique<CudaStream>();
#else
  throw std::runtime_error("this build's LibTorch has no CUDA");
#endif
}

}  // namespace landfall::ppo::libtorch
