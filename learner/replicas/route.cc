#include "learner/replicas/route.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace landfall::learner {
namespace {

// Empty unless `address` is an IP address.
std::string NumericHost(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  if (address != nullptr)
    getnameinfo(address, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
  return text.data();
}

// Connecting a UDP socket chooses its route.
std::string SourceAddressFor(const addrinfo& destination) {
  const int probe = socket(destination.ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sockaddr_storage own{};
  socklen_t size = sizeof(own);
  const bool is_routed = connect(probe, destination.ai_addr, destination.ai_addrlen) == 0 &&
                         getsockname(probe, reinterpret_cast<sockaddr*>(&own), &size) == 0;
  close(probe);
  return is_routed ? NumericHost(reinterpret_cast<const sockaddr*>(&own)) : "";
}

}  // namespace

absl::StatusOr<Route> RouteTo(const std::string& host) {
  const std::string bare(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  const addrinfo wanted{.ai_socktype = SOCK_DGRAM};
  addrinfo* destinations = nullptr;
  if (const int error = getaddrinfo(bare.c_str(), "9", &wanted, &destinations); error != 0)
    return absl::UnavailableError(
        absl::StrCat("cannot look up ", Quoted(host), ": ", gai_strerror(error)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> own_destinations(destinations,
                                                                            freeaddrinfo);
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0)
    return absl::ErrnoToStatus(errno, "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> own_interfaces(interfaces, freeifaddrs);

  for (const addrinfo* to = destinations; to != nullptr; to = to->ai_next) {
    const std::string address = SourceAddressFor(*to);
    for (const ifaddrs* at = interfaces; at != nullptr && !address.empty(); at = at->ifa_next) {
      if (NumericHost(at->ifa_addr) == address) return Route{address, at->ifa_name};
    }
  }
  return absl::UnavailableError(absl::StrCat("there is no route to ", Quoted(host)));
}

}  // namespace landfall::learner
