// What the module of this folder offers. It calls no function of the program that loads it, except
// through the interfaces that it is given.
#pragma once

#include <memory>

#include "learner/ppo/backend.h"

namespace landfall::ppo {

// The module has one of these, named kLandfallLibTorch.
struct LibTorchModule {
  bool (*has_cuda)();
  std::unique_ptr<Backend> (*make_backend)(const NetworkSpec&);
};

}  // namespace landfall::ppo
