#pragma once

#include <cstddef>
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

// A learner's address, and the credentials with which to authenticate to it.
struct Target {
  Address address{"127.0.0.1", kDefaultLearnerPort};
  // Without credentials, the connection is not encrypted.
  std::optional<ClientCredentials> credentials;
};

// Creates a channel with its own connection, so the host name is resolved again for each channel.
// `transfer_bytes` is the most data that the connection is expected to carry at once. The larger it
// is, the longer a ping may go unanswered before the connection counts as lost.
std::shared_ptr<grpc::Channel> Connect(const Target& learner, size_t transfer_bytes);

// Restates gRPC's `reason` for a failed connection in plain words, if it is one of the usual
// causes. gRPC gives all of them the code UNAVAILABLE, so only the text tells them apart. The
// result is for printing: whether to try again is decided from the status code.
std::string ExplainUnreachable(const Target& learner, std::string_view reason);

}  // namespace landfall::rpc
