#pragma once

#include <memory>

#include "common/base/address.h"

namespace grpc {
class Channel;
}

namespace landfall::rpc {

// A new connection to a learner. The name is resolved afresh for each.
std::shared_ptr<grpc::Channel> Connect(const Address& learner);

}  // namespace landfall::rpc
