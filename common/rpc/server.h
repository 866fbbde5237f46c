#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/address.h"
#include "common/rpc/credentials.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace landfall::rpc {

class TokenRefusals;

// A running gRPC server. Destroying it cancels its calls and waits for them.
class Server {
 public:
  // Adds the health and reflection services. With `credentials`, it speaks TLS and checks every
  // call's token before reading its request. It notes each refused token in `refusals`, unless
  // that is null. The services and `refusals` must outlive it.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const Address& address, const std::optional<ServerCredentials>& credentials,
      const std::vector<grpc::Service*>& services, TokenRefusals* refusals = nullptr);

  Server(std::unique_ptr<grpc::Server> server, Address address);
  ~Server();

  // The listening address, with the port that was actually bound.
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  std::unique_ptr<grpc::Server> server_;
  Address address_;
};

}  // namespace landfall::rpc
