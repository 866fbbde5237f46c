#pragma once

#include <memory>

#include "learner/ppo/backend.h"

namespace landfall::ppo::libtorch {

// Differentiates each piece by itself, on the CPU's threads, in float32.
std::unique_ptr<Backend> MakePieceBackend(const NetworkSpec& spec);

// Keeps the batch on a device, and differentiates whole minibatches there while the host goes on.
std::unique_ptr<Backend> MakeDeviceBackend(const NetworkSpec& spec);

}  // namespace landfall::ppo::libtorch
