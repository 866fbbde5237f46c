#include "learner/ppo/libtorch/module.h"

#include "learner/ppo/libtorch/backends.h"
#include "learner/ppo/libtorch/stream.h"

namespace landfall::ppo::libtorch {
namespace {

std::unique_ptr<Backend> MakeBackend(const NetworkSpec& spec) {
  return spec.executor.device == Device::kCpu ? MakePieceBackend(spec) : MakeDeviceBackend(spec);
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const LibTorchModule kLandfallLibTorch = {HasCuda, MakeBackend};

}  // namespace landfall::ppo::libtorch
