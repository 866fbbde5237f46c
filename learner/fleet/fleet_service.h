#pragma once

#include <memory>

#include "learner/fleet/dispatcher.h"

namespace grpc {
class Service;
}

namespace landfall::learner {

// The Fleet service of fleet.proto, which joins each worker's stream to `dispatcher`.
std::shared_ptr<grpc::Service> MakeFleetService(Dispatcher& dispatcher);

}  // namespace landfall::learner
