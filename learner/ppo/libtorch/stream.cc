#include "learner/ppo/libtorch/stream.h"

#include <stdexcept>

#ifdef LANDFALL_CUDA
#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>

#include <exception>
#include <mutex>
#include <vector>
#endif

namespace landfall::ppo::libtorch {

#ifdef LANDFALL_CUDA
namespace {

// LibTorch can capture only one graph at a time, and must not destroy another meanwhile.
std::recursive_mutex& GraphMutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

// LibTorch's pool hands each of its 32 streams out again and again, and a second user would break a
// capture. So the streams are taken from the pool once, and lent to one owner at a time.
class StreamLoan {
 public:
  StreamLoan() : stream_(Take()) {}
  StreamLoan(const StreamLoan&) = delete;
  StreamLoan& operator=(const StreamLoan&) = delete;
  ~StreamLoan() {
    const std::scoped_lock lock(GraphMutex());
    Free().push_back(stream_);
  }

  [[nodiscard]] const c10::cuda::CUDAStream& stream() const { return stream_; }

 private:
  static std::vector<c10::cuda::CUDAStream>& Free() {
    static std::vector<c10::cuda::CUDAStream> streams = [] {
      std::vector<c10::cuda::CUDAStream> all;
      while (all.size() < 32) all.push_back(c10::cuda::getStreamFromPool());
      return all;
    }();
    return streams;
  }

  static c10::cuda::CUDAStream Take() {
    const std::scoped_lock lock(GraphMutex());
    if (Free().empty()) throw std::runtime_error("at most 16 experiments can use the GPU at once");
    const c10::cuda::CUDAStream stream = Free().back();
    Free().pop_back();
    return stream;
  }

  c10::cuda::CUDAStream stream_;
};

class CudaStream final : public Stream {
 public:
  CudaStream() {
    at::globalContext().setDeterministicCuDNN(true);
    // By default, cuDNN rounds float32 to 10 bits.
    at::globalContext().setAllowTF32CuDNN(false);
  }

  void Run(const Work& work) override {
    const c10::cuda::CUDAStreamGuard guard(loan_.stream());
    work();
  }

  Work Record(Work work) override {
    const std::scoped_lock lock(GraphMutex());
    const c10::cuda::CUDAStreamGuard guard(loan_.stream());
    // cuBLAS and cuDNN set themselves up in their first calls, which a graph cannot hold.
    for (int i = 0; i < 3; ++i) work();
    Wait();
    // The graph takes memory of its own, and the allocator can free none during the capture.
    c10::cuda::CUDACachingAllocator::emptyCache();
    const std::shared_ptr<at::cuda::CUDAGraph> graph(new at::cuda::CUDAGraph, [](auto* ended) {
      const std::scoped_lock destroying(GraphMutex());
      delete ended;
    });
    // In this mode, the threads of other runs may go on using the device.
    graph->capture_begin({0, 0}, cudaStreamCaptureModeRelaxed);
    std::exception_ptr error;
    try {
      work();
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    // The stream would otherwise go on capturing.
    graph->capture_end();
    if (error) std::rethrow_exception(error);
    return [this, graph] { Run([&graph] { graph->replay(); }); };
  }

  void Wait() override { loan_.stream().synchronize(); }

 private:
  StreamLoan loan_;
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
