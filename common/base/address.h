#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace landfall {

inline constexpr int kDefaultLearnerPort = 7447;

// A host and a port, written as "localhost:7447", "10.0.0.2:7447" or "[::1]:7447".
struct Address {
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Whether only this machine can reach the address. Names other than "localhost" are not looked
  // up.
  [[nodiscard]] bool IsLoopback() const;
  [[nodiscard]] std::string ToString() const;

  // An IPv6 address keeps its brackets.
  std::string host;
  // For a listener, 0 picks a free port.
  int port = 0;
};

}  // namespace landfall
