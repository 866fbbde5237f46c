#pragma once

#include <memory>
#include <vector>

#include "common/telemetry/metrics.h"
#include "learner/replicas/remote_replica.h"

namespace grpc {
class Service;
}

namespace landfall::learner {

// The Replication service of replica.proto, and the replicas that have joined through it.
// Thread-safe.
class ReplicaService {
 public:
  // Unless `is_network_private`, it admits only replicas on this machine's loopback.
  static std::unique_ptr<ReplicaService> Create(telemetry::Metrics& metrics,
                                                bool is_network_private);

  virtual ~ReplicaService() = default;

  virtual grpc::Service* service() = 0;
  // In the order in which they joined.
  virtual std::vector<std::shared_ptr<RemoteReplica>> Replicas() = 0;
};

}  // namespace landfall::learner
