// Which of this machine's addresses and interfaces lead to another learner.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace landfall::learner {

struct Route {
  [[nodiscard]] bool is_loopback() const { return interface == "lo"; }

  // This machine's IP address on the route, and its interface.
  std::string address;
  std::string interface;
};

// `host` is a name or an IP address. It asks the routing table, and sends nothing.
absl::StatusOr<Route> RouteTo(const std::string& host);

}  // namespace landfall::learner
