#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/address.h"
#include "common/rpc/credentials.h"

namespace grpc {
class Channel;
}

namespace landfall::rpc {

// A learner, and how to prove ourselves to it.
struct Target {
  Address address{"127.0.0.1", kDefaultLearnerPort};
  // Without them the connection is plain.
  std::optional<ClientCredentials> credentials;
};

// A new connection. The name is resolved afresh for each.
std::shared_ptr<grpc::Channel> Connect(const Target& learner);

// gRPC's reason for a failed connection, with the usual causes put plainly.
std::string ExplainUnreachable(const Target& learner, std::string_view reason);

}  // namespace landfall::rpc
