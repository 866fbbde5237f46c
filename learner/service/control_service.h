#pragma once

#include <functional>
#include <memory>

#include "learner/fleet/dispatcher.h"
#include "learner/service/queue.h"

namespace grpc {
class Service;
}

namespace landfall::learner {

// Adds the connected replicas to a list of workers. Several threads may call it at once.
using AddReplicas = std::function<void(proto::WorkerList&)>;

// The Control service of control.proto.
std::shared_ptr<grpc::Service> MakeControlService(Queue& queue, Dispatcher& dispatcher,
                                                  const CompileLimits& compile_limits,
                                                  AddReplicas add_replicas);

}  // namespace landfall::learner
