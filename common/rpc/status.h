#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

namespace landfall::rpc {

// gRPC and Abseil give their status codes the same numbers, so a cast converts between them.

inline grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, and a peer refuses large ones.
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestMessage))};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace landfall::rpc
