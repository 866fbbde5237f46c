// LibTorch takes longer to load than a small run takes to start, and most runs do not use it. So
// the code that needs it is a module, which a GPU machine can also build again for its own
// LibTorch.
#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "learner/ppo/backend.h"
#include "learner/ppo/libtorch/module.h"

namespace landfall::ppo {
namespace {

const LibTorchModule& LoadLibTorch() {
  static const LibTorchModule& module = []() -> const LibTorchModule& {
    const std::filesystem::path path =
        std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
        "lib/landfall/libtorch/module.so";
    // A CUDA LibTorch may bring other versions of Protobuf and Abseil than ours, so the module must
    // find its own libraries' symbols first. AddressSanitizer does not allow that.
#if __has_feature(address_sanitizer)
    void* library = dlopen(path.c_str(), RTLD_NOW);
#else
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND);
#endif
    const void* found = library != nullptr ? dlsym(library, "kLandfallLibTorch") : nullptr;
    if (found == nullptr)
      throw std::runtime_error(std::string("cannot load LibTorch: ") + dlerror());
    return *static_cast<const LibTorchModule*>(found);
  }();
  return module;
}

}  // namespace

bool CudaIsAvailable() {
  // Without NVIDIA's driver, there is no need to ask LibTorch.
  static const bool kHasDriver = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  return kHasDriver && LoadLibTorch().has_cuda();
}

std::unique_ptr<Backend> MakeLibTorchBackend(const NetworkSpec& spec) {
  return LoadLibTorch().make_backend(spec);
}

}  // namespace landfall::ppo
